#pragma once

// What replay needs from each engine. `NAME/replay.cpp` implements it.

#include <algorithm>
#include <set>

#include "protocol/chat/replay.hpp"
#include "protocol/chat/turn_sanitizer.hpp"

namespace troupe::protocol {

using message_list = std::vector<chat_message>;

/// How to replay the recorded output of one engine.
struct recording_format {
  const char* engine;
  bool (*recognises)(const json_text& event);
  /// Also puts the ids of the recording's top-level sessions into `sessions`.
  message_list (*replay)(const recording& recorded, const replay_options& options,
                         std::set<std::string>& sessions);
};

bool is_claude_event(const json_text& event);
message_list replay_claude(const recording& recorded, const replay_options& options,
                           std::set<std::string>& sessions);

bool is_opencode_event(const json_text& event);
message_list replay_opencode(const recording& recorded, const replay_options& options,
                             std::set<std::string>& sessions);

inline error cut_short() {
  return {errc::connection_lost, "the recording ends before the turn does", delivery::may_have_run};
}

/// Passes each turn of one session through a `turn_sanitizer` of its own.
class turn_replayer {
 public:
  /// Returns whether a turn ended.
  bool publish(message_list messages, message_list& out) {
    for (auto& message : messages) {
      is_open_ = true;
      std::ranges::move(sanitizer_.admit(std::move(message)), std::back_inserter(out));
    }
    if (!sanitizer_.has_ended()) return false;
    *this = {};
    return true;
  }

  void close(message_list& out) {
    if (is_open_) std::ranges::move(sanitizer_.close(cut_short(), {}), std::back_inserter(out));
    *this = {};
  }

 private:
  turn_sanitizer sanitizer_;
  bool is_open_ = false;
};

}  // namespace troupe::protocol
