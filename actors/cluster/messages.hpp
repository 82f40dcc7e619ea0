#pragma once

#include "actors/cluster/interfaces.hpp"
#include "transports/process/lease.hpp"

namespace troupe::actors {

// -- between members ------------------------------------------------------------------------------

enum class member_role : std::uint8_t { coordinator, node, client };

using service_map = std::map<std::string, any_actor, std::less<>>;

struct node_addresses {
  string_map addresses;
};

struct watch_peers {};

struct dial_ended {
  std::string node;
  std::uint64_t attempt = 0;
  result<peers_actor> peer = error{};
};

/// The first message from the member that has dialled.
struct peer_hello {
  member_role caller = member_role::client;
  std::string from;
  /// The name of the member that was dialled, which is how a node learns its own.
  std::string to;
  service_map services;
};

struct peer_refused {
  /// `denied` from a node that has another coordinator.
  error reason;
};

/// Lists all of the sender's services. The first one is also the answer to `peer_hello`.
struct services_offered {
  service_map services;
};

/// The sender's whole revocation list. It is sent with each new connection, and when it grows.
struct revocations_known {
  std::string records;
};

/// Is answered once the records are in force and on the disk.
struct store_revocations {
  std::string records;
};

struct revocations_merged {
  /// The members that were not revoked before.
  std::vector<std::string> added;
  std::optional<error> failure;
  /// Whether a `store_revocations` waits for this.
  bool was_requested = false;
};

struct offer_service {
  std::string name;
  any_actor actor;
};

/// Is answered once every member that it asks about has been tried.
struct find_service {
  std::string name;
  /// If unset, every member that is in reach is searched.
  std::optional<std::string> node;
};

struct count_clients {};

inline error no_coordinator_yet() {
  return {errc::unreachable, "no coordinator has called this node"};
}

/// A member has come into reach, or there is a new reason why it is not.
struct peer_changed {
  std::string node;
  result<service_map> services;
};

// -- between the dispatcher and a node's worker; each `slot` is the coordinator's -----------------

/// The sender is the node's coordinator from now on. The worker answers with `node_inventory`.
struct claim_node {};

struct node_inventory {
  /// The keys of the servers that still run for an earlier coordinator.
  std::vector<std::string> keys;
  bool draining = false;
  bool leaving = false;
};

/// Stops the servers of the inventory that the dispatcher has not claimed with an `acquire`.
struct release_unclaimed {};

struct renew_lease {
  node_worker_actor worker;
  /// By the node's clock. The lease counts from then, however long the answer takes.
  transports::lease::instant asked_at{0};
};

struct lease_granted {
  transports::lease::instant until{0};
  milliseconds length{0};
};

/// Lets a server finish its calls and then stops it, so that it can move.
struct evict_server {
  slot_id slot = 0;
};

/// The node has told the server to stop.
struct server_evicted {
  slot_id slot = 0;
  /// Whether the reason is that the node has no lease.
  bool lease_expired = false;
};

struct node_leaving {};
struct list_nodes {};

struct drain_node {
  std::string node;
  bool draining = true;
};

struct leave_cluster {};

// -- to and from a workspace replica --------------------------------------------------------------

struct set_local_workspace {
  workspace_actor workspace;
};

struct subscribe_replica {};

/// The next `catalog_changes` has every route.
struct full_catalog_next {
  /// Differs from one start of the coordinator to the next.
  std::uint64_t incarnation = 0;
};

/// The route publisher's answer arrives after every route that it has sent before.
struct sync_routes {};

/// The key of each server that has a `node`, by name; empty for one that is gone. A replica checks
/// it, because a node may come to run another coordinator's server of the same name.
struct server_keys {
  string_map keys;
};

struct placed_server {
  std::string key;
  /// Null if the server has left the node.
  server_actor actor;
};

/// A node's servers, by name. These handles cannot come in the coordinator's routes, because calls
/// to them would then pass through the coordinator.
struct servers_placed {
  std::map<std::string, placed_server> servers;
};

/// Lets a system receive the cluster's messages.
void add_cluster_message_types(caf::actor_system_config& system_config);

/// Troupe's version, and a digest that tells apart builds with different messages.
std::string wire_version(std::string_view version);

}  // namespace troupe::actors
