#pragma once

// A call on its way from a scope to a server, and back.

#include <troupe/host.hpp>

#include "actors/runtime/interfaces.hpp"
#include "protocol/client/call_table.hpp"
#include "protocol/client/relay_terms.hpp"

namespace troupe::actors {

struct call {
  /// The sender's number for the call, for `cancel_call` and `call_progress`.
  std::uint64_t ticket = 0;
  /// Empty if `request.tool` is a catalog name.
  std::string server;
  protocol::call_request request;
  milliseconds timeout{0};
  /// The snapshot that the caller has seen.
  std::uint64_t revision = 0;
  /// Null unless a gateway makes the call for a client.
  shared<protocol::relay_terms> relay;
};
struct cancel_call {
  std::uint64_t ticket = 0;
};
struct forward_call {
  std::uint64_t ticket = 0;
  protocol::call_request request;
  shared<protocol::relay_terms> relay;
};
struct recall_call {
  std::uint64_t ticket = 0;
  error reason;
};
/// Finish the calls in hand and quit. Later calls are left for the scopes to send to a successor.
struct wind_down {};

struct call_progress {
  std::uint64_t ticket = 0;
  progress report;
};
/// These two go only to the gateway of a relayed call.
struct call_log {
  /// 0 outside a call.
  std::uint64_t ticket = 0;
  std::uint64_t client = 0;
  json_text params;
};
struct call_question {
  std::uint64_t ticket = 0;
  std::uint64_t id = 0;
  server_actor asker;
  /// Empty if the question is withdrawn.
  std::string method;
  json_text params;
};
/// The resources that the sender wants to hear of from now on, for as long as it lives.
struct follow_uris {
  std::vector<std::string> uris;
};
struct call_ended {
  std::uint64_t ticket = 0;
  protocol::reply outcome;
  /// The tool list that the caller must see with the outcome, and what it may see of it.
  std::uint64_t generation = 0;
  std::uint64_t grant = 0;
};

}  // namespace troupe::actors
