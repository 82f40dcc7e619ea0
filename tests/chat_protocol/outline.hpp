#pragma once

#include <map>
#include <string>
#include <vector>

#include <troupe/chat_message.hpp>

namespace troupe::test {

using chat_messages = std::vector<chat_message>;

/// A line for each block, request and result, with `PARENT> ` before a sub-agent's. Stream events
/// are left out, and long texts are cut.
std::string outline(const chat_messages& messages);

/// The texts, calls and outcomes of each agent, by parent: what no interleaving may change.
std::map<std::string, std::string> outline_by_agent(const chat_messages& messages);

/// The first rule of a well-formed chat that `messages` break; empty if they keep them all.
std::string broken_rule(const chat_messages& messages);

}  // namespace troupe::test
