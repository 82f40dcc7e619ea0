#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <troupe/chat_message.hpp>

#include "protocol/json/view.hpp"

namespace troupe::protocol {

/// Turns the lines that one Claude Code process writes into chat messages, for a `turn_sanitizer`.
/// Control traffic other than permission requests gives nothing.
class claude_normaliser {
 public:
  /// Claude Code's total cost keeps growing across resumes and forks. Pass its value at the start.
  explicit claude_normaliser(double total_cost_usd = 0) : total_cost_(total_cost_usd) {}

  std::vector<chat_message> on(const json_text& event);

  /// Whether a result is held back because sub-agents still work in the background.
  bool is_waiting() const { return turn_.held.has_value(); }
  /// Stops waiting for them, and returns that result.
  std::vector<chat_message> give_up_waiting();

  double total_cost_usd() const { return total_cost_; }
  /// Empty until the process has named it.
  const std::string& session_id() const { return session_id_; }

 private:
  struct turn {
    bool begun = false;
    bool has_emitted_init = false;
    /// If Claude Code reports its state, only the state `idle` ends the turn.
    bool reports_state = false;
    bool needs_login = false;
    bool has_compacted = false;
    /// The parent of each tool use, and the call that started each sub-agent.
    std::map<std::string, std::string> parents;
    std::map<std::string, std::string> agents;
    std::set<std::string> in_background;
    /// The turn's results so far, merged into one.
    std::optional<chat_message> held;
    std::chrono::milliseconds held_at{0};
    bool is_over = false;
  };

  // Each returns whether the message is kept.
  bool adjust(system_message& body, chat_message& message, json_view event);
  bool adjust(assistant_message& body, chat_message& message, json_view event);
  static bool adjust(user_message& body, chat_message& message, json_view event);
  bool adjust(turn_result& body, chat_message& message, json_view event);
  bool adjust(chat_request& body, chat_message& message, json_view event);

  void take_own_figures(turn_result& result, json_view event);

  double total_cost_;
  std::optional<std::chrono::milliseconds> api_total_;
  std::string session_id_;
  turn turn_;
};

}  // namespace troupe::protocol
