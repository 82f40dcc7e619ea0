#pragma once

#include <string>
#include <vector>

#include <troupe/chat.hpp>

#include "protocol/chat/turn_tree.hpp"

namespace troupe::protocol {

/// What an open chat is waiting for.
struct chat_status {
  struct queued_prompt {
    std::uint64_t turn = 0;
    std::string title;
    std::string author;
  };

  chat_info info;
  std::vector<queued_prompt> queue;
  /// Each body is a `chat_request`.
  std::vector<chat_message> requests;
};

/// `{"chat", "queue", "requests", "branch"}`. `branch` has the turns that lead to the head, as
/// ranges `[FIRST, LAST]`.
json_text write_chat_status(const chat_status& status, const std::vector<turn_node>& turns);

}  // namespace troupe::protocol
