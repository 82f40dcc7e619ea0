#pragma once

// Messages between a workspace and a server. They pass through the supervisor, which fills in or
// translates each `slot`.

#include <optional>

#include <troupe/host.hpp>

#include "actors/runtime/interfaces.hpp"
#include "actors/runtime/messages/connections.hpp"
#include "protocol/client/call_table.hpp"

namespace troupe::actors {

struct acquire {
  slot_id slot = 0;
  /// Equal keys mean one running server.
  std::string key;
  shared<server_spec> spec;
  shared<settings> rules;
  /// What was last known of a server that comes from another node.
  std::optional<server_facts> inherited;
  client_identity client;
  /// In a cluster: the clients that had state in the server that this one replaces.
  std::set<protocol::client_id> earlier_writers;
  /// If not empty, only a copy that was launched with these credentials will do.
  std::string credentials_digest;
  /// For a tenant that has no roots of its own.
  json_text default_roots;
  /// Whether it is for a changed entry that has yet to replace the earlier one.
  bool is_candidate = false;
};

struct release {
  slot_id slot = 0;
  /// Whether another server takes its name, so that its running calls may finish.
  bool is_replaced = false;
  /// Whether only this client needs another copy, so that this one may wait for others.
  bool keeps_entry = false;
};
/// The client has stopped a server itself, and need not be told that its state is gone.
struct forget_writes {
  std::vector<std::string> state_keys;
};
/// What the store knew of a client's writes under an earlier supervisor.
struct stored_writes_loaded {
  std::uint64_t ticket = 0;
  bool has_written = false;
};
/// Comes before any `acquire`, and again when the roots change.
struct register_tenant {
  tenant_info terms;
};
struct entries_reloaded {
  std::string project;
  /// Of the servers that can run.
  std::set<std::string> names;
};
struct tenant_registered {
  /// The slots whose servers have other roots, and which the supervisor has therefore released.
  std::vector<slot_id> misplaced;
};
struct client_count_changed {
  std::int64_t delta = 0;
};
struct list_instances {};
/// A command for one of the copies that `list_instances` gave.
struct control_copy {
  enum class action : std::uint8_t { read_log, reconnect, stop };

  std::uint64_t copy = 0;
  action what = action::read_log;
};
/// Asks for the last report of such a copy.
struct describe_copy {
  std::uint64_t copy = 0;
};
struct update_settings {
  /// 0 once a whole configuration has been applied, which only a coordinator heeds.
  slot_id slot = 0;
  shared<settings> rules;
};
enum class server_command_kind : std::uint8_t {
  start,          ///< Leave `idle`, unless lazy.
  connect,        ///< Connect, for the reason in `demand`.
  await_lists,    ///< Wait for `lists`, and retry those that failed.
  refresh_lists,  ///< Load `lists` again.
  read_log,
  start_if_uncached,  ///< Leave `idle` only if the tools are not cached.
  use,                ///< Get `access`, on this copy or another.
  check_credentials,  ///< For a node's worker: give the `credentials_digest` of a launch made now.
};
/// Something that a workspace wants of a server. It is answered by `server_commands_done`.
struct server_command {
  slot_id slot = 0;
  std::uint64_t ticket = 0;
  server_command_kind kind = server_command_kind::start;
  protocol::connect_reason demand = protocol::connect_reason::connection;
  std::vector<list_kind> lists;
  protocol::access_level access = protocol::access_level::none;
  client_identity client;
  /// For a write or a reconnect: what the client's state in this server is known by, in any copy.
  std::vector<std::string> state_keys;

  bool is_start() const {
    return kind == server_command_kind::start || kind == server_command_kind::start_if_uncached;
  }
};
struct server_commands_done {
  slot_id slot = 0;
  std::vector<std::uint64_t> tickets;
  result<std::string> outcome;
};
struct server_report {
  slot_id slot = 0;
  /// Null if the breaker has kept a failed actor from being replaced.
  server_actor server;
  server_facts facts;
};
struct server_events {
  slot_id slot = 0;
  std::vector<event> events;
  flow_credit credit;
};
struct question_asked {
  slot_id slot = 0;
  std::uint64_t id = 0;
  server_actor asker;
  std::string method;
  question content;
  /// Whether it belongs to a call that a host made itself, and not for a gateway's client.
  bool in_own_call = false;
};
struct question_withdrawn {
  slot_id slot = 0;
  /// 0 for all of the server's.
  std::uint64_t id = 0;
};
struct question_answered {
  std::uint64_t id = 0;
  protocol::reply outcome;
};

}  // namespace troupe::actors
