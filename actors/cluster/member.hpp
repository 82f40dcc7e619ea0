#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "actors/cluster/spawn.hpp"

namespace troupe::actors {

struct member_setup {
  member_role role = member_role::client;
  /// Where it listens or, for a client, the coordinator does.
  std::string address;
  std::optional<std::vector<std::string>> allowed_commands;
  std::shared_ptr<transports::channel_factory> channels;
  /// With its project and environment filled in.
  config own;
  /// Default: the reactor.
  transports::serial_executor run;
};

/// Puts a member's actors together around its host's.
class cluster_member final : public membership {
 public:
  explicit cluster_member(member_setup setup) : setup_(std::move(setup)) {}

  member_role role() const { return setup_.role; }
  const std::string& address() const { return setup_.address; }
  const settings& rules() const { return setup_.own.settings; }
  const peers_actor& peers() const { return peers_; }
  /// Null except on a node.
  const node_worker_actor& worker() const { return worker_; }
  bridge_set& bridges() const { return *bridges_; }

  void prepare(caf::actor_system_config& system_config) const override;
  void add_limits(io_services& io) override;
  workspace_actor open(caf::actor_system& system, workspace_setup setup, events_actor events,
                       const std::function<void(caf::strong_actor_ptr)>& count) override;
  void close() override;

 private:
  workspace_actor coordinate(caf::actor_system& system, workspace_setup setup);
  workspace_actor join(caf::actor_system& system, workspace_setup setup);

  template <class Actor>
  Actor keep(Actor spawned, const char* service = nullptr);

  member_setup setup_;
  transports::reactor* reactor_ = nullptr;
  std::shared_ptr<bridge_set> bridges_;
  peers_actor peers_;
  node_worker_actor worker_;
  /// While it opens: the actors that end with the workspace.
  std::vector<any_actor> owned_actors_;
};

}  // namespace troupe::actors
