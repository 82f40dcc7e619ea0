#pragma once

// Starts each of the cluster's actors.

#include "actors/cluster/messages.hpp"
#include "actors/cluster/peer_bridge_set.hpp"
#include "actors/runtime/spawn.hpp"
#include "transports/cluster/revocation_list.hpp"

namespace troupe::actors {

struct peers_setup {
  member_role role = member_role::client;
  /// For a client.
  std::string coordinator;
  std::shared_ptr<peer_bridge_set> bridges;
  events_actor events;
  milliseconds timeout{0};
  /// Null if the network has no certificates.
  std::shared_ptr<transports::revocation_list> revocations;
};

peers_actor spawn_peers(caf::actor_system& system, peers_setup setup);

route_publisher_actor spawn_route_publisher(caf::actor_system& system, catalog_actor catalog);

struct dispatcher_setup {
  supervisor_actor supervisor;
  peers_actor peers;
  route_publisher_actor publisher;
};

dispatcher_actor spawn_dispatcher(caf::actor_system& system, dispatcher_setup setup);

struct node_worker_setup {
  shared<io_services> io;
  supervisor_actor supervisor;
  credentials_actor credentials;
  std::string project_dir;
  shared<string_map> environment;
};

node_worker_actor spawn_node_worker(caf::actor_system& system, node_worker_setup setup);

struct workspace_replica_setup {
  member_role role = member_role::client;
  peers_actor peers;
  catalog_actor catalog;
  credentials_actor credentials;
  protocol::client_profile client;
  std::string project_dir;
  shared<string_map> environment;
  shared<settings> rules;
  /// The client that this member's requests count for.
  client_identity requester;
};

workspace_replica_actor spawn_workspace_replica(caf::actor_system& system,
                                                workspace_replica_setup setup);

}  // namespace troupe::actors
