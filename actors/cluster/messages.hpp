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

/// From the member that has dialled.
struct peer_hello {
  member_role caller = member_role::client;
  std::string from;
  /// This is how a node learns its name.
  std::string to;
  service_map services;
};

struct peer_refused {
  /// `denied` from a node that has another coordinator.
  error reason;
};

/// All of the sender's. The first also answers `peer_hello`.
struct services_offered {
  service_map services;
};

struct offer_service {
  std::string name;
  any_actor actor;
};

/// Is answered once every member that it asks about has been tried.
struct find_service {
  std::string name;
  /// Unset for every member that is in reach and offers it.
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

// -- between dispatcher and agent; each `slot` is the coordinator's
// ---------------------------------

struct claim_node {};

struct node_inventory {
  /// Those of the servers that still run for an earlier coordinator.
  std::vector<std::string> keys;
  bool draining = false;
  bool leaving = false;
};

/// Follows an `acquire` for each of those that is still wanted.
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

struct evict_server {
  slot_id slot = 0;
};

/// The server has been told to stop.
struct server_evicted {
  slot_id slot = 0;
  /// Because the node has no lease.
  bool lease_expired = false;
};

struct node_leaving {};
struct list_nodes {};

struct drain_node {
  std::string node;
  bool draining = true;
};

struct leave_cluster {};

// -- towards a branch -----------------------------------------------------------------------------

struct set_local_workspace {
  workspace_actor workspace;
};

struct subscribe_replica {};

/// The next `catalog_changes` has every route.
struct full_catalog_next {
  /// Differs from one start of the coordinator to the next.
  std::uint64_t incarnation = 0;
};

/// Is answered behind all that the herald has sent.
struct sync_routes {};

/// By name, which entry each placed server is; empty for one that is gone. A node may come to run
/// another coordinator's server of the same name.
struct server_keys {
  string_map keys;
};

struct placed_server {
  std::string key;
  /// Null if it is gone.
  server_actor actor;
};

/// By name. A route cannot hold these, or calls would take its way.
struct servers_placed {
  std::map<std::string, placed_server> servers;
};

/// Lets a system receive the cluster's messages.
void add_cluster_message_types(caf::actor_system_config& system_config);

/// Troupe's version, and a digest that tells apart builds with different messages.
std::string wire_version(std::string_view version);

}  // namespace troupe::actors
