#pragma once

#include <string>
#include <vector>

#include <troupe/chat_message.hpp>

#include "protocol/chat/recording.hpp"

namespace troupe::protocol {

struct replay_options {
  /// `claude` or `opencode`.
  std::string engine;
  /// Default: every top-level session.
  std::string session;
  /// Besides those that the recording names.
  std::vector<std::string> mcp_servers;
};

/// What live chats would have published, apart from the prompts, in the recording's order. A turn
/// that the recording leaves open ends with an error. Fails with `usage` if the events are another
/// engine's or the session is not among them.
result<std::vector<chat_message>> replay(const recording& recorded, const replay_options& options);

}  // namespace troupe::protocol
