#pragma once

#include <string>
#include <vector>

#include "protocol/chat/opencode/normaliser.hpp"
#include "tests/chat_protocol/outline.hpp"

namespace troupe::test {

using event_list = std::vector<json_text>;

/// JSON in which `'` stands for `"`.
json_text loose(std::string text);

template <class Item>
std::vector<Item>& operator+=(std::vector<Item>& list, const std::vector<Item>& more) {
  list.insert(list.end(), more.begin(), more.end());
  return list;
}

/// Writes one session's events as OpenCode does. Arguments called `fields` are loose JSON members.
struct session_events {
  std::string id;

  json_text event(const std::string& type, const std::string& fields) const;
  json_text created(const std::string& parent) const;
  json_text status(const std::string& type) const;
  json_text error(const std::string& message) const;
  json_text prompt(const std::string& message, int time) const;
  json_text reply_begins(const std::string& message, int time) const;
  /// With 10 tokens in, 1 out and a cost of 0.5.
  json_text reply_ends(const std::string& message, int time, const std::string& finish) const;
  json_text part(const std::string& message, const std::string& part,
                 const std::string& fields) const;
  /// The opening, two deltas and the close.
  event_list prose(const std::string& message, const std::string& part, const std::string& type,
                   const std::string& text) const;
  json_text tool(const std::string& message, const std::string& call, const std::string& name,
                 const std::string& state_fields) const;
  json_text permission(const std::string& message, const std::string& call) const;
};

/// What OpenCode would answer after these events, for the sessions that `asker` asks about.
protocol::opencode_snapshot snapshot_after(const event_list& events,
                                           const protocol::opencode_normaliser& asker);

chat_messages feed(protocol::opencode_normaliser& normaliser, const event_list& events);

}  // namespace troupe::test
