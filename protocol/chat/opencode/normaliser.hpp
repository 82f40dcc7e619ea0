#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <troupe/chat_message.hpp>

namespace troupe::protocol {

/// The bodies of OpenCode's answers after a lost event stream. Connect the new stream first, ask
/// for `status` before the rest, and pass on the new stream's events only after `recover`.
struct opencode_snapshot {
  /// `GET /session/status`
  json_text status;
  /// `GET /session/ID/message`, by session.
  std::map<std::string, json_text> messages;
  /// `GET /permission` and `GET /question`
  json_text permissions;
  json_text questions;
};

/// Turns OpenCode's events into the chat messages of one top-level session and its descendants,
/// for a `turn_sanitizer`. Events of other sessions and those outside a turn give nothing.
class opencode_normaliser {
 public:
  /// `mcp_servers` are the names that tell where `server_tool` divides.
  explicit opencode_normaliser(std::string session_id, std::vector<std::string> mcp_servers = {});
  ~opencode_normaliser();
  opencode_normaliser(opencode_normaliser&&) noexcept;
  opencode_normaliser& operator=(opencode_normaliser&&) noexcept;

  /// Call before the prompt is sent. `now` is since 1970: `recover` takes older messages for
  /// history. Forgets a turn that has not ended.
  void begin_turn(std::chrono::milliseconds now);

  /// Takes events of `/event` and of `/global/event`.
  std::vector<chat_message> on(const json_text& event);

  /// Whether OpenCode has shown that it works on the turn, which has not ended.
  bool is_running() const;

  /// Whether the turn seems over, by an idle status or an error, but something is still to come.
  /// While this holds, the caller runs a timer of a few seconds for `give_up_waiting`.
  bool is_waiting() const;
  /// Ends the turn if it is waiting.
  std::vector<chat_message> give_up_waiting();

  /// Ends the turn with an error. Unlike `turn_sanitizer::close`, this knows the cost and the
  /// sub-agents' unfinished text.
  std::vector<chat_message> fail(const error& reason);

  /// The sessions whose messages `snapshot` still lacks. Ask again after adding them, since they
  /// may name children. Add an empty text for one that cannot be had.
  std::vector<std::string> missing_from(const opencode_snapshot& snapshot) const;
  /// Gives what was missed, and the result if the turn has ended meanwhile.
  std::vector<chat_message> recover(const opencode_snapshot& snapshot);

  /// Whether a request of this turn is answered at `/question` rather than at `/permission`.
  bool is_question(const std::string& request_id) const;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace troupe::protocol
