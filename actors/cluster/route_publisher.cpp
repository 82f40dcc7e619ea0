#include <algorithm>
#include <random>

#include "actors/caf/actor.hpp"
#include "actors/cluster/spawn.hpp"

namespace troupe::actors {
namespace {

/// The route publisher: keeps the coordinator's current routes and statuses, sends all of them to a
/// replica that subscribes, and each change after that.
class route_publisher_state : public actor_state<route_publisher_actor> {
 public:
  route_publisher_state(pointer actor, catalog_actor catalog)
      : actor_state(actor), catalog_(std::move(catalog)) {}

  void on(catalog_changes& changes) {
    send(catalog_, changes);
    for (auto& [name, to] : changes.routes) {
      if (to && !to->node.empty()) to->server = nullptr;
      if (to)
        all_.routes[name] = to;
      else
        all_.routes.erase(name);
    }
    if (is_configured_) return broadcast(changes);
    // Replicas got nothing before the first configuration, or they would take the cluster for
    // empty.
    is_configured_ = true;
    workspace_ = sender<workspace_actor>();
    for (const auto& [address, each] : replicas_) send_full_state(each);
  }

  void on(publish& batch) {
    send(catalog_, batch);
    bool matters = !batch.forgotten.empty();
    for (const auto& happened : batch.events) {
      if (const auto* info = std::get_if<server_info>(&happened)) statuses_[info->name] = *info;
      if (const auto* listed = std::get_if<prompts_changed>(&happened))
        prompts_[listed->server] = *listed;
      matters = matters || std::holds_alternative<server_info>(happened) ||
                std::holds_alternative<list_change>(happened);
    }
    for (const auto& name : batch.forgotten) {
      statuses_.erase(name);
      prompts_.erase(name);
    }
    // A member that falls behind misses notifications rather than slowing the server down.
    if (matters)
      broadcast(publish{std::move(batch.events), {}, std::move(batch.forgotten)});
    else if (!batch.events.empty())
      broadcast(server_events{0, std::move(batch.events)});
  }

  void on(flush& request) { send(catalog_, std::move(request)); }

  void on(node_addresses& nodes) {
    nodes_ = nodes;
    broadcast(nodes);
  }

  void on(server_keys& changes) {
    for (const auto& [name, key] : changes.keys) {
      if (key.empty())
        keys_.keys.erase(name);
      else
        keys_.keys[name] = key;
    }
    broadcast(changes);
  }

  void on(subscribe_replica& /*request*/) {
    const auto replica = sender<workspace_replica_actor>();
    monitor(replica);
    const auto& added = replicas_[replica.address()] = {replica};
    if (is_configured_) send_full_state(added);
  }

  void on(client_count_changed& change) {
    const auto found = replicas_.find(sender<caf::actor_addr>());
    if (found == replicas_.end()) return;
    found->second.client_count += change.delta;
    send(workspace_, change);
  }

  void on(sync_routes& /*request*/, promise<void> response) { response.deliver({}); }
  void on(stop& /*request*/) { quit(); }

  void on_down(const caf::actor_addr& who, const std::string& /*fault*/) {
    if (const auto gone = replicas_.extract(who))
      send(workspace_, client_count_changed{-gone.mapped().client_count});
  }

 private:
  struct subscribed_replica {
    workspace_replica_actor replica;
    std::int64_t client_count = 0;
  };

  void send_full_state(const subscribed_replica& late) {
    send(late.replica, nodes_);
    send(late.replica, keys_);
    send(late.replica, full_catalog_next{incarnation_});
    send(late.replica, all_);
    publish batch;
    for (const auto& [name, info] : statuses_) batch.events.emplace_back(info);
    for (const auto& [name, listed] : prompts_) batch.events.emplace_back(listed);
    send(late.replica, std::move(batch));
  }

  template <class Message>
  void broadcast(const Message& message) {
    if (!is_configured_) return;
    for (const auto& [address, each] : replicas_) send(each.replica, message);
  }

  static std::uint64_t new_incarnation() {
    std::random_device source;
    return std::uniform_int_distribution<std::uint64_t>{1}(source);
  }

  catalog_actor catalog_;
  workspace_actor workspace_;
  const std::uint64_t incarnation_ = new_incarnation();
  bool is_configured_ = false;
  node_addresses nodes_;
  server_keys keys_;
  catalog_changes all_;
  std::map<std::string, server_info> statuses_;
  std::map<std::string, prompts_changed> prompts_;
  std::map<caf::actor_addr, subscribed_replica> replicas_;
};

}  // namespace

route_publisher_actor spawn_route_publisher(caf::actor_system& system, catalog_actor catalog) {
  return spawn_actor<route_publisher_state>(system, std::move(catalog));
}

}  // namespace troupe::actors
