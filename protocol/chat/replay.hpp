#pragma once

#include <string>
#include <vector>

#include <troupe/chat_message.hpp>

#include "protocol/chat/recording.hpp"

namespace troupe::protocol {

/// The names of the engines whose output can be replayed, in alphabetical order.
std::vector<std::string> replayable_engines();

/// Which part of a recording to replay, and how to read it.
struct replay_options {
  /// One of `replayable_engines`.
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
