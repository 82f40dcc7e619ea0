// How the replica turns what the coordinator and the nodes say into routes for its own catalog.

#include <algorithm>

#include "actors/cluster/workspace_replica/state.hpp"
#include "protocol/lifecycle/error_context.hpp"

namespace troupe::actors {
namespace {

bool is_same_offer(const shared<protocol::tool_offer>& one,
                   const shared<protocol::tool_offer>& other) {
  return one && other && one->generation == other->generation && one->cached == other->cached &&
         one->instructions == other->instructions && one->tools == other->tools;
}

}  // namespace

void workspace_replica_state::on(peer_changed& change) {
  auto& other = status_of(change.node);
  const bool is_coordinator = change.node.empty();
  if (change.services) {
    other = {(*change.services)[is_coordinator ? route_publisher_service : node_worker_service]};
    send(caf::actor_cast<route_publisher_actor>(other.actor), subscribe_replica{});
  } else {
    if (std::exchange(other.actor, nullptr))
      other.give_up_at = now() + 2 * setup_.rules->cluster.peer_timeout;
    other.failure = change.services.error();
    other.servers.clear();
  }
  if (is_coordinator) {
    publisher_ = caf::actor_cast<route_publisher_actor>(other.actor);
    coordinator_workspace_ =
        change.services ? caf::actor_cast<workspace_actor>((*change.services)[workspace_service])
                        : workspace_actor{};
    is_joined_ = false;
    is_joining_ = change.services.has_value();
  }
  reroute_all(change.node);
}

void workspace_replica_state::on(server_keys& changes) {
  for (auto& [name, key] : changes.keys) {
    if (key.empty())
      keys_.erase(name);
    else
      keys_[name] = std::move(key);
    if (coordinator_servers_.contains(name)) reroute(name);
  }
}

void workspace_replica_state::on(servers_placed& placed) {
  const auto from = sender<caf::actor_addr>();
  for (auto& [node, other] : peers_) {
    if (!other.actor || other.actor.address() != from) continue;
    for (auto& [name, server] : placed.servers) {
      if (server.actor)
        other.servers[name] = std::move(server);
      else
        other.servers.erase(name);
      reroute(name);
    }
  }
}

void workspace_replica_state::on(catalog_changes& changes) {
  if (sender<caf::actor_addr>() != local_workspace_.address()) return take_routes(changes);
  // Even without servers, scopes need a first snapshot.
  send(setup_.catalog, changes);
  for (const auto& [name, to] : changes.routes) {
    if (to)
      local_names_.insert(name);
    else if (local_names_.erase(name) != 0)
      reroute(name);
  }
}

void workspace_replica_state::take_routes(catalog_changes& changes) {
  const auto whole = std::exchange(next_incarnation_, {});
  publish batch;
  if (whole) {
    incarnation_ = *whole;
    is_joined_ = true;
    is_joining_ = false;
    send(publisher_, client_count_changed{client_count_});
    for (const auto& [name, server] : coordinator_servers_) {
      if (!changes.routes.try_emplace(name).second || local_names_.contains(name)) continue;
      batch.events.emplace_back(server_info{.name = name, .status = server_status::removed});
      batch.events.emplace_back(prompts_changed{name});
      batch.forgotten.push_back(name);
    }
  }
  for (auto& [name, next] : changes.routes) {
    if (next)
      take_route(name, std::move(*next), whole.has_value());
    else
      coordinator_servers_.erase(name);
    reroute(name);
  }
  if (batch.events.empty()) return;
  send(setup_.catalog, std::exchange(changes_, {}));
  send(setup_.catalog, std::move(batch));
}

void workspace_replica_state::take_route(const std::string& name, route next, bool after_loss) {
  auto& server = coordinator_servers_[name];
  const bool is_restarted = server.incarnation != incarnation_;
  // A coordinator that has just started has yet to find the servers that kept running.
  const bool is_undecided = next.node.empty() && !next.server && !next.refusal;
  server.is_carried_over = (after_loss || server.is_carried_over) && is_restarted && is_undecided &&
                           !server.published.node.empty();
  if (server.is_carried_over) return;
  const bool is_same = is_restarted ? !next.node.empty() && next.node == server.published.node
                                    : next.slot == server.published.slot;
  if (!is_same) server.slot = ++last_slot_;
  // The catalog finds changes by comparing pointers, so an unchanged offer keeps its old one.
  if (is_same && is_same_offer(next.offer, server.published.offer))
    next.offer = server.published.offer;
  server.published = std::move(next);
  server.incarnation = incarnation_;
}

void workspace_replica_state::on(publish& batch) {
  if (sender<caf::actor_addr>() != local_workspace_.address()) {
    // The publisher repeats every status after a reconnect. Only those that changed are news.
    std::erase_if(batch.events, [this](const event& happened) {
      const auto* info = std::get_if<server_info>(&happened);
      if (info == nullptr) return false;
      const auto found = coordinator_servers_.find(info->name);
      const auto before = found != coordinator_servers_.end()
                              ? std::exchange(found->second.info, *info)
                              : std::nullopt;
      return local_names_.contains(info->name) || (before && before->status == info->status);
    });
    std::erase_if(batch.forgotten,
                  [this](const std::string& name) { return local_names_.contains(name); });
  }
  send(setup_.catalog, std::move(batch));
}

/// The route that this member's scopes use. Calls go straight to the server's node. While that is
/// out of reach the route has no server, so calls wait, and later it has a refusal.
route workspace_replica_state::usable_route(const std::string& name,
                                            const coordinator_server& server) {
  auto to = server.published;
  to.slot = server.slot;
  to.from_coordinator = true;
  to.stale = !is_joined_ || server.is_carried_over;
  if (to.refusal) return to;
  const auto& home = status_of(to.node);
  const auto found = home.servers.find(name);
  if (found != home.servers.end() && keys_.contains(name) && keys_.at(name) == found->second.key)
    to.server = found->second.actor;
  if (to.node.empty() && !is_joined_) to.server = nullptr;
  const auto& missed = home.is_given_up ? home : status_of("");
  if (!to.server && missed.is_given_up)
    to.refusal = protocol::attribute(
        missed.failure.value_or(error{errc::unreachable, "cannot reach " + member_called(to.node)}),
        name, {});
  return to;
}

void workspace_replica_state::reroute(const std::string& name) {
  if (local_names_.contains(name)) return;
  const auto found = coordinator_servers_.find(name);
  auto& to = changes_.routes[name] = found != coordinator_servers_.end()
                                         ? std::optional{usable_route(name, found->second)}
                                         : std::nullopt;
  if (to && !is_joined_) to->info = std::make_shared<server_info>(last_known(name, found->second));
}

void workspace_replica_state::reroute_all(const std::string& node) {
  for (const auto& [name, server] : coordinator_servers_)
    if (node.empty() || server.published.node == node) reroute(name);
}

auto workspace_replica_state::status_of(const std::string& node) -> peer_status& {
  const auto [place, is_new] = peers_.try_emplace(node);
  if (is_new) place->second.give_up_at = now() + 2 * setup_.rules->cluster.peer_timeout;
  return place->second;
}

server_info workspace_replica_state::last_known(const std::string& name,
                                                const coordinator_server& server) {
  auto info = server.info.value_or(server_info{name});
  const auto to = usable_route(name, server);
  info.tool_count = to.offer ? to.offer->tools.size() : 0;
  info.node = to.server ? to.node : "";
  if (to.server || server.published.refusal) return info;
  info.status = to.refusal ? server_status::failed : server_status::reconnecting;
  info.error = to.refusal.value_or(protocol::attribute(coordinator_failure(), name, {}));
  return info;
}

void workspace_replica_state::after_message() {
  if (!changes_.routes.empty()) send(setup_.catalog, std::exchange(changes_, {}));
  if (is_joining_) return;
  for (const auto& resume : std::exchange(backlog_, {})) resume();
}

time_point workspace_replica_state::deadline() const {
  auto next = never;
  for (const auto& [node, other] : peers_) next = std::min(next, other.give_up_at);
  return next;
}

void workspace_replica_state::on_deadline() {
  for (auto& [node, other] : peers_) {
    if (other.give_up_at > now()) continue;
    other.give_up_at = never;
    other.is_given_up = true;
    reroute_all(node);
  }
}

}  // namespace troupe::actors
