#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/chat_message.hpp>

#include "apps/troupe/chat/watching/markdown.hpp"

namespace troupe::cli {

/// Shows one chat's messages to a person as they come. It only ever appends, so it reads the same
/// in a terminal, a pipe and a log. Everything that an engine said is escaped.
class transcript_printer {
 public:
  struct callbacks {
    std::function<void(std::string_view)> text;
    std::function<void(const error&)> failure;
    std::function<style()> look;
  };

  explicit transcript_printer(callbacks out) : out_(std::move(out)) {}

  void show(const chat_message& message);

  /// Whether streamed text has left the cursor within a line.
  bool is_mid_line() const { return mid_line_; }
  void end_line();

  /// Says what the chat is doing, for the spinner.
  std::string activity() const;

 private:
  struct call {
    std::string name;
    std::string subject;
    /// The calls from the main agent's down to this one.
    std::vector<std::string> path;
    std::string last_text;
    bool is_open = true;
  };

  void show_body(const system_message& body, const std::string& parent);
  void show_body(const assistant_message& body, const std::string& parent);
  void show_body(const user_message& body, const std::string& parent);
  void show_body(const stream_event& body, const std::string& parent);
  void show_body(const turn_result& body, const std::string& parent);
  void show_body(const chat_request& body, const std::string& parent);
  void show_body(const request_closed& body, const std::string& parent);

  void show_text(stream_kind kind, const std::string& text, const std::string& parent);
  void stream(stream_kind kind, std::string_view text);
  void write_streamed(const std::string& text);
  void show_edits(const tool_use_block& use);
  void show_call(const tool_use_block& use, const std::string& parent);
  void show_outcome(const tool_result_block& outcome);

  /// Goes on below that call, repeating its heading if something else came in between.
  void move_under(const std::string& id);
  std::string heading(const call& made) const;
  /// The columns that are left at the present depth.
  std::size_t free_columns() const;
  void line(const std::string& text);

  callbacks out_;
  style look_;
  std::map<std::string, call> calls_;
  std::map<std::string, std::size_t> agents_by_subject_;
  /// The calls under which the last line stands.
  std::vector<std::string> position_;
  /// What has been shown of the blocks that are being streamed.
  std::map<stream_kind, std::string> streamed_;
  stream_kind streaming_ = stream_kind::other;
  markdown_renderer markdown_;
  bool mid_line_ = false;
  bool has_replied_ = false;
  std::size_t open_requests_ = 0;
};

}  // namespace troupe::cli
