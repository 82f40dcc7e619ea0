#pragma once

// Who may use which process of a server.
//
// Many servers keep state in their process, and any write may change it. A process therefore starts
// out shared, and stays so while its clients only read. The first client that needs it for itself
// becomes its owner if nobody else has called it, and otherwise moves to a process of its own.
// Nobody but the owner calls an owned process, and a process is never shared again.
//
//   isolation   a read needs      a write needs
//   none        any process       any process
//   on_write    no other owner    ownership
//   always      ownership         ownership

#include <cstdint>
#include <optional>

#include <troupe/config.hpp>

namespace troupe::protocol {

/// Names whoever sets up state in a server and relies on it: a connection, a chat, a person, a
/// project's commands or a host.
using client_id = std::uint64_t;

/// An embedded host with all its scopes. In a cluster each host has a random id instead.
constexpr client_id host_client = 1;

/// The user, who has chosen a process by its number and so may call it whoever owns it.
constexpr client_id operator_client = 2;

/// A write is a call to a tool without `readOnlyHint`. Any other call is a read.
enum class access_level : std::uint8_t { none, read, write };

enum class isolation : std::uint8_t { none, on_write, always };

/// What is known about the state that a server keeps.
enum class server_state_kind : std::uint8_t {
  stateful,
  stateless,           ///< It speaks 2026-07-28, or is a well-known package.
  declared_stateless,  ///< Its entry says so.
};

/// People share a process only if the entry itself allows it.
isolation isolation_of(share_mode share, server_state_kind state, bool is_person);

/// One process, as a client finds it.
struct process_use {
  std::optional<client_id> owner;
  /// Whether another client that is still there has called it.
  bool called_by_others = false;
};

enum class placement_step : std::uint8_t {
  use,    ///< Call the process as it is.
  claim,  ///< Become its owner first. The other clients move to another process.
  move,   ///< Find or start another process.
};

placement_step next_step(const process_use& process, client_id client, access_level wanted,
                         isolation rule);

}  // namespace troupe::protocol
