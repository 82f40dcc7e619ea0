#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <troupe/chat_message.hpp>

namespace troupe::protocol {

/// Keeps one turn well formed whatever the engine does: no message is empty, each tool use comes
/// once and gets one result, each request follows its tool use and is closed once, and nothing
/// follows the one `turn_result`. Its output passes through another sanitizer unchanged.
class turn_sanitizer {
 public:
  /// Returns what to publish for `message`: nothing, itself, or repairs and then itself.
  std::vector<chat_message> admit(chat_message message);

  /// Ends the turn with an error result that has the usage seen. The cost is unknown unless the
  /// model never got the prompt. Returns nothing if the turn has already ended.
  std::vector<chat_message> close(const error& reason, std::chrono::milliseconds duration);

  bool has_ended() const { return ended_; }

  /// Oldest first. Each body is a `chat_request`.
  const std::vector<chat_message>& open_requests() const { return requests_; }
  /// Returns null unless the request is open. The pointer is valid until the next change.
  const chat_request* open_request(const std::string& id) const;

 private:
  using messages = std::vector<chat_message>;

  /// The reply that the main agent or a sub-agent is writing.
  struct reply {
    std::string id;
    std::string model;
    /// Streamed, but in no assistant message yet.
    std::string thinking;
    std::string text;
  };

  struct open_call {
    std::string id;
    std::string parent;
  };

  // Each may put repairs in `out`, and returns whether the message itself is kept.
  static bool check(system_message& body, const std::string& parent, messages& out);
  bool check(assistant_message& body, const std::string& parent, messages& out);
  bool check(user_message& body, const std::string& parent, messages& out);
  bool check(stream_event& body, const std::string& parent, messages& out);
  bool check(turn_result& body, const std::string& parent, messages& out);
  bool check(chat_request& body, const std::string& parent, messages& out);
  bool check(request_closed& body, std::string& parent, messages& out);

  void publish_streamed(const std::string& parent, messages& out);
  void close_requests_of(const std::string& tool_use_id, messages& out);
  void note_usage(const std::string& parent, const token_usage& usage);

  std::string session_id_;
  std::map<std::string, reply> replies_;
  /// By parent and reply.
  std::map<std::pair<std::string, std::string>, token_usage> usage_;
  std::set<std::string> calls_seen_;
  std::vector<open_call> calls_;
  std::set<std::string> requests_seen_;
  messages requests_;
  std::string last_text_;
  bool ended_ = false;
};

}  // namespace troupe::protocol
