#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>

#include "services/web/preview/frame_stream.hpp"

namespace troupe::web {

/// One tab of the preview, which people and the agent share. Lives on the reactor's thread.
class preview_tab {
 public:
  using reply_handler = devtools_connection::reply_handler;

  struct viewport {
    std::uint64_t width = 1280;
    std::uint64_t height = 800;
    bool is_mobile = false;
  };

  /// Sets the tab up, and lets its page run.
  preview_tab(transports::reactor& io, devtools_connection& devtools, std::string target_id,
              std::string session_id, const std::string& encoder, std::function<void()> on_change);

  void on_event(const std::string& method, protocol::json_view params);
  void on_target_info(protocol::json_view info);

  /// These fail while a dialog holds the page up, and when one opens.
  void call(std::string_view method, const std::string& params, reply_handler done);
  void evaluate(const std::string& expression, reply_handler done);
  /// Takes only HTTP and HTTPS. Without a scheme it assumes HTTP for a local address.
  void navigate(std::string address, const reply_handler& done);

  /// Throws `bad_result` for a size that is out of range.
  void resize(viewport size);
  /// Also answers the choice of a `select`, with the option's label as `text`.
  void answer_dialog(bool accepts, const std::string& text, reply_handler done);
  void log(std::string_view level, std::string_view text);
  void clear_console();

  const std::string& url() const { return url_; }
  std::string json() const;
  /// A JSON array of the last 200 messages.
  std::string console_json() const;

  const std::string id;
  const std::string session;
  frame_stream frames;

 private:
  void open_dialog(std::string json, bool blocks);
  error dialog_error() const;

  devtools_connection& devtools_;
  const std::function<void()> on_change_;
  std::string url_;
  std::string title_;
  bool is_loading_ = false;
  viewport size_;
  /// JSON, or empty.
  std::string dialog_;
  bool is_blocked_ = false;
  std::deque<std::string> console_;
};

}  // namespace troupe::web
