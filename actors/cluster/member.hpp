#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "actors/cluster/spawn.hpp"

namespace troupe::actors {

/// What a host needs in order to become a member of a cluster.
struct member_setup {
  member_role role = member_role::client;
  /// Where the member listens. For a client, where the coordinator listens.
  std::string address;
  /// The patterns of a node's `--allow`; unset if it may run anything.
  std::optional<std::vector<std::string>> allowed_commands;
  std::shared_ptr<transports::channel_factory> channels;
  /// The member's own configuration, with its project and environment filled in.
  config own;
  /// Runs the bridges. The default is the reactor.
  transports::serial_executor run;
  /// The client that the member's own calls count as.
  client_identity client;
  std::shared_ptr<transports::revocation_list> revocations;
  std::string certificate_name;
};

/// Starts the cluster's actors in one member, and puts them between the actors of its host.
class cluster_member final : public cluster_host_extension {
 public:
  explicit cluster_member(member_setup setup) : setup_(std::move(setup)) {}

  member_role role() const { return setup_.role; }
  const std::string& address() const { return setup_.address; }
  const settings& rules() const { return setup_.own.settings; }
  const peers_actor& peers() const { return peers_; }
  /// Null except on a node.
  const node_worker_actor& worker() const { return worker_; }
  const std::string& certificate_name() const { return setup_.certificate_name; }
  peer_bridge_set& bridges() const { return *bridges_; }

  client_identity client() const override { return setup_.client; }
  void prepare(caf::actor_system_config& system_config) const override;
  void add_limits(io_services& io) override;
  workspace_actor open(caf::actor_system& system, workspace_setup setup, events_actor events,
                       const std::function<void(caf::strong_actor_ptr)>& count) override;
  void close() override;

 private:
  workspace_actor coordinate(caf::actor_system& system, workspace_setup setup);
  workspace_actor join(caf::actor_system& system, workspace_setup setup);

  /// Makes `spawned` end with the workspace, and offers it as `service` unless that is null.
  template <class Actor>
  Actor keep(Actor spawned, const char* service = nullptr);

  member_setup setup_;
  transports::reactor* reactor_ = nullptr;
  std::shared_ptr<peer_bridge_set> bridges_;
  peers_actor peers_;
  node_worker_actor worker_;
  /// Filled during `open`, with the actors that are to end with the workspace.
  std::vector<any_actor> owned_actors_;
};

}  // namespace troupe::actors
