#pragma once

// Starts each of the runtime's actors. Their state classes are private to their own files.

#include <cstdint>

#include "actors/runtime/io_services.hpp"
#include "actors/runtime/messages.hpp"

namespace troupe::actors {

supervisor_actor spawn_supervisor(caf::actor_system& system, shared<io_services> io,
                                  credentials_actor credentials);

struct server_setup {
  shared<io_services> io;
  supervisor_actor supervisor;
  credentials_actor credentials;
  shared<server_spec> spec;
  shared<settings> rules;
  /// What a failed actor last reported, and how many there have been.
  server_facts inherited;
  std::uint32_t restarts = 0;
  /// Runs its `!command`s for the first launch too, as what they last printed may be outdated.
  bool runs_commands_afresh = false;
  /// Whether another copy was running when this one was made.
  bool is_second_copy = false;
  /// The supervisor's number for this copy.
  std::uint64_t copy = 0;
};
server_actor spawn_server(caf::actor_system& system, server_setup setup);

scheduler_actor spawn_scheduler(caf::actor_system& system, supervisor_actor supervisor,
                                server_actor server, shared<settings> rules);

events_actor spawn_events(caf::actor_system& system);

catalog_actor spawn_catalog(caf::actor_system& system, events_actor events);

struct workspace_setup {
  shared<io_services> io;
  supervisor_actor supervisor;
  credentials_actor credentials;
  catalog_actor catalog;
  host_actor host;
  protocol::client_profile client;
  bool autostart = true;
  std::optional<tenant_info> tenant;
  client_identity identity;
  /// For the workspace of one of a host's clients: the host's own workspace, whose servers it has,
  /// and its events actor, which gets the log.
  workspace_actor parent;
  events_actor parent_events;
  /// Its slots come after this one, so that they are unique in the host.
  slot_id slot_base = 0;
  /// See `host_options`.
  bool connects_before_replacing = false;
};
workspace_actor spawn_workspace(caf::actor_system& system, workspace_setup setup);

/// What makes a host a member of a cluster.
class cluster_host_extension {
 public:
  virtual ~cluster_host_extension() = default;

  /// Adds its messages to the system that is about to start, and its limits to `io`.
  virtual void prepare(caf::actor_system_config& system_config) const = 0;
  virtual void add_limits(io_services& io) = 0;

  /// The client that this member's own calls and restarts count as.
  virtual client_identity client() const = 0;

  /// Takes the place of `spawn_workspace`. Each other actor that it starts goes to `count`, and
  /// ends with the workspace.
  virtual workspace_actor open(caf::actor_system& system, workspace_setup setup,
                               events_actor events,
                               const std::function<void(caf::strong_actor_ptr)>& count) = 0;

  /// After the actors have ended, and before their system does.
  virtual void close() = 0;
};

struct scope_setup {
  /// The host's number for it.
  std::uint64_t id = 0;
  catalog_actor catalog;
  events_actor events;
  host_actor host;
  protocol::scope_view view;
  bool needs_approval = false;
  /// For the arguments of all its open calls.
  std::size_t max_bytes = 0;
  /// Grants access to the servers. Null in a cluster, where each server has only one copy.
  workspace_actor workspace;
  /// In a cluster: the client that the member is, and its main scope, unless that is this one.
  client_identity member;
  scope_actor main_scope;
  /// What an in-process handler is told of its caller.
  std::weak_ptr<const protocol::calling_scope> handle;
};
scope_actor spawn_scope(caf::actor_system& system, scope_setup setup);

}  // namespace troupe::actors
