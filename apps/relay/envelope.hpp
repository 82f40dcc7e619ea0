#pragma once

// The relay reads JSON without validating it, because the daemon does that.

#include <algorithm>

#include "apps/relay/byte_queue.hpp"
#include "protocol/wire/rpc.hpp"

namespace troupe::relay {

/// The value on a line, which may begin with white space.
inline protocol::json_view value_in(std::string_view line) {
  return protocol::json_view{line.substr(std::min(line.find_first_not_of(" \t\r"), line.size()))};
}

/// The parts of a JSON-RPC message. Those that it lacks are empty.
struct envelope {
  explicit envelope(std::string_view message) : whole(message), rpc(value_in(message)) {}

  bool is(std::string_view method) const { return rpc.method.is(method); }
  bool is_request() const { return !rpc.method.empty() && !id.empty(); }
  bool is_response() const { return rpc.method.empty() && !id.empty(); }

  std::string_view whole;
  protocol::rpc_message rpc;
  /// Empty also for a null.
  std::string_view id = rpc.has_id() ? rpc.id.text() : std::string_view{};
};

/// Calls `visit` with the envelope of each element of a batch, or else with `line` itself.
template <class Visit>
void for_each_message(const envelope& line, Visit visit) {
  const auto value = value_in(line.whole);
  if (!value.is_array()) return visit(line);
  for (const auto& element : value.elements()) visit(envelope{element.value.text()});
}

/// Appends `message` as a line, with `replacement` in the place of `part`, which lies within it.
inline void append_replacing(byte_queue& out, std::string_view message, std::string_view part,
                             std::string_view replacement) {
  const std::size_t before = part.data() - message.data();
  out << message.substr(0, before) << replacement << message.substr(before + part.size()) << "\n";
}

}  // namespace troupe::relay
