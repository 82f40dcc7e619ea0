#pragma once

// A call on its way from a scope to a server, and back.

#include <troupe/host.hpp>

#include "actors/runtime/interfaces.hpp"
#include "protocol/client/call_table.hpp"
#include "protocol/client/gateway_call_context.hpp"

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
  shared<protocol::gateway_call_context> gateway;
};
struct cancel_call {
  std::uint64_t ticket = 0;
};
/// Cancels all of the sender's calls.
struct cancel_all_calls {};
struct forward_call {
  std::uint64_t ticket = 0;
  protocol::call_request request;
  shared<protocol::gateway_call_context> gateway;
  /// Set only for a cluster member's own call. It is the member's main scope, whose end tells the
  /// server that the member has left.
  scope_actor main_scope;
  /// Whether that member is one of a project's commands, which come and go.
  bool is_from_command = false;
};
struct cancel_forwarded_call {
  std::uint64_t ticket = 0;
  error reason;
};
/// Finish the calls in hand and quit. Later calls go back to their scopes, for a successor.
struct drain_server {
  /// From the supervisor, once no workspace uses the server: the ticket with which the server
  /// confirms this order.
  std::uint64_t ticket = 0;
};

/// A scope asks before its first read and its first write to a server actor.
struct access_wanted {
  slot_id slot = 0;
  protocol::access_level level = protocol::access_level::none;
  server_actor server;
};
/// If `server` is not the one that was asked about, the scope has the new route by now.
struct access_granted {
  slot_id slot = 0;
  protocol::access_level level = protocol::access_level::none;
  server_actor server;
  protocol::client_id client = 0;
};

/// The client has had an error that tells it of this loss of its state.
struct loss_reported {
  protocol::client_id client = 0;
  std::uint64_t loss = 0;
};
/// The client has written to a process that this server replaces.
struct state_was_lost {
  protocol::client_id client = 0;
};
/// The client has asked for the restart that follows.
struct restart_requested {
  protocol::client_id client = 0;
};

struct call_progress {
  std::uint64_t ticket = 0;
  progress report;
};
/// These two go only to the gateway of a relayed call.
struct call_notification {
  /// 0 outside a call.
  std::uint64_t ticket = 0;
  std::uint64_t client = 0;
  /// That of a log message, or one of the server's own.
  std::string method;
  json_text params;
};
struct call_question {
  std::uint64_t ticket = 0;
  std::uint64_t id = 0;
  server_actor asker;
  /// Empty if the question is withdrawn.
  std::string method;
  json_text params;
  std::string call_id;
};
/// The resources that the sender wants to hear of from now on, for as long as it lives.
struct follow_uris {
  std::vector<std::string> uris;
  /// Whether an idle server starts for them.
  bool starts = true;
  /// Whether `uris` are in addition to the earlier ones. Those in `dropped` go after that.
  bool keeps_earlier = false;
  std::vector<std::string> dropped;
};
/// A successor with another entry is to get the calls that this server's credentials fail for.
struct entry_replaced {};
/// Why a server gives a call back unsent, for its scope to send elsewhere.
enum class return_reason : std::uint8_t { none, draining, other_owner, new_entry };
struct call_ended {
  std::uint64_t ticket = 0;
  protocol::reply outcome;
  /// The tool list that the caller must see with the outcome, and what it may see of it.
  std::uint64_t generation = 0;
  std::uint64_t grant = 0;
  /// For `loss_reported`, if the outcome is such an error.
  std::uint64_t loss = 0;
  return_reason returned = return_reason::none;
  bool lost_earlier_writes = false;
};

}  // namespace troupe::actors
