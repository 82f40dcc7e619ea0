#pragma once

// Starts each of the cluster's actors.

#include "actors/cluster/link/bridges.hpp"
#include "actors/cluster/messages.hpp"
#include "actors/runtime/spawn.hpp"

namespace troupe::actors {

struct peers_setup {
  role part = role::client;
  /// For a client.
  std::string coordinator;
  std::shared_ptr<bridges> links;
  events_actor events;
  milliseconds timeout{0};
};

peers_actor spawn_peers(caf::actor_system& system, peers_setup setup);

herald_actor spawn_herald(caf::actor_system& system, catalog_actor catalog);

struct dispatcher_setup {
  supervisor_actor supervisor;
  peers_actor peers;
  herald_actor herald;
};

dispatcher_actor spawn_dispatcher(caf::actor_system& system, dispatcher_setup setup);

struct agent_setup {
  shared<io_services> outside;
  supervisor_actor supervisor;
  credentials_actor credentials;
  std::string project_dir;
  shared<string_map> environment;
};

agent_actor spawn_agent(caf::actor_system& system, agent_setup setup);

struct branch_setup {
  role part = role::client;
  peers_actor peers;
  catalog_actor catalog;
  credentials_actor credentials;
  protocol::client_profile client;
  std::string project_dir;
  shared<string_map> environment;
  shared<settings> rules;
};

branch_actor spawn_branch(caf::actor_system& system, branch_setup setup);

}  // namespace troupe::actors
