// How the dispatcher tracks the nodes: their coming and going, their leases and their draining.

#include <algorithm>

#include "actors/cluster/dispatcher/state.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {

void dispatcher_state::apply_settings(const shared<settings>& rules) {
  const auto before = std::exchange(rules_, rules);
  if (before == rules) return;
  placement_.set_rules(*rules);
  needs_placement_ = true;
  if (before && before->nodes == rules->nodes) return;
  for (const auto& [name, address] : rules->nodes)
    if (auto& node = nodes_[name]; !before || !before->nodes.contains(name)) node.failure.reset();
  for (auto& [slot, server] : servers_) {
    if (server.node.empty() ||
        (rules->nodes.contains(server.node) && before->nodes.contains(server.node) &&
         rules->nodes.at(server.node) == before->nodes.at(server.node)))
      continue;
    // The connection to this node is about to be dropped, which alone would not stop the server.
    send(worker_of(server), release{slot});
    placement_.on_released(server.name(), now());
    placement_.set_availability(server.node, availability::closed);
    unplace(server,
            {errc::connection_lost, member_called(server.node) + " was taken out of the cluster"});
  }
  send(setup_.peers, node_addresses{rules->nodes});
  send(setup_.publisher, node_addresses{rules->nodes});
}

void dispatcher_state::on(client_count_changed& change) {
  client_count_ += change.delta;
  send(setup_.supervisor, change);
  for (const auto& [name, node] : nodes_)
    if (node.up) send(node.worker, change);
}

void dispatcher_state::on(peer_changed& change) {
  auto& node = nodes_[change.node];
  needs_placement_ = true;
  placement_.set_foreign(change.node,
                         !change.services && change.services.error().code == errc::denied, now());
  if (change.services) {
    node = {caf::actor_cast<node_worker_actor>((*change.services)[node_worker_service])};
    return send(node.worker, claim_node{});
  }
  node = {.failure = change.services.error()};
  placement_.on_loss(change.node);
  for (auto& [slot, server] : servers_)
    if (server.node == change.node) unplace(server, {errc::connection_lost, node.failure->message});
}

/// A server that has kept running is taken over as it is.
void dispatcher_state::on(node_inventory& found) {
  const auto name = node_of(sender<caf::actor_addr>());
  if (name.empty()) return;
  auto& node = nodes_.at(name);
  node.up = true;
  placement_.set_availability(name, found.leaving    ? availability::closed
                                    : found.draining ? availability::draining
                                                     : availability::open);
  const std::set keys(found.keys.begin(), found.keys.end());
  for (const auto slot : std::set{waiting_})
    if (auto& server = servers_.at(slot);
        keys.contains(server.request.key) && std::ranges::count(server.candidates(), name) > 0)
      place(server, name);
  send(node.worker, release_unclaimed{});
  send(node.worker, client_count_changed{client_count_});
  needs_placement_ = true;
}

void dispatcher_state::on(renew_lease& request) {
  const auto name = node_of(request.worker.address());
  if (name.empty() || !nodes_.at(name).up) return;
  const auto length = rules_->cluster.lease;
  send(request.worker, lease_granted{request.asked_at + length, length});
  needs_placement_ = placement_.on_lease(name, now()) || needs_placement_;
}

void dispatcher_state::on(node_leaving& /*notice*/) {
  if (const auto name = node_of(sender<caf::actor_addr>()); !name.empty())
    placement_.set_availability(name, availability::closed);
  needs_placement_ = true;
}

void dispatcher_state::on(list_nodes& /*request*/, promise<std::vector<node_info>> response) {
  listings_.push_back(std::move(response));
}

void dispatcher_state::on(drain_node& request, promise<void> response) {
  if (!rules_ || !rules_->nodes.contains(request.node)) {
    std::vector<std::string> names;
    for (const auto& [name, node] : nodes_) names.push_back(name);
    return response.deliver(error{errc::usage, "there is no node \"" +
                                                   protocol::escape_line(request.node) + '"' +
                                                   protocol::suggestion(request.node, names)});
  }
  const auto& node = nodes_.at(request.node);
  if (placement_.availability_of(request.node) == availability::closed)
    return response.deliver(node.failure.value_or(
        error{errc::unreachable, member_called(request.node) + " is starting or stopping"}));
  send(node.worker, request);
  placement_.set_availability(request.node,
                              request.draining ? availability::draining : availability::open);
  move_drained_servers();
  needs_placement_ = true;
  drain_wait added{{}, std::move(response)};
  for (const auto& [slot, server] : servers_)
    if (request.draining && server.node == request.node && server.is_evicting)
      added.moving.insert(slot);
  drains_.push_back(std::move(added));
}

void dispatcher_state::move_drained_servers() {
  for (auto& [slot, server] : servers_) {
    if (server.node.empty() || server.is_evicting ||
        placement_.availability_of(server.node) != availability::draining ||
        !placement_.any_available(server.candidates(), availability::open))
      continue;
    server.is_evicting = true;
    send(worker_of(server), evict_server{slot});
  }
}

void dispatcher_state::answer_waiters() {
  const auto has_arrived = [this](slot_id slot) {
    const auto found = servers_.find(slot);
    if (found == servers_.end()) return true;
    const auto& server = found->second;
    return server.refusal ||
           (!server.is_evicting && !server.node.empty() && server.facts.node == server.node &&
            server.facts.status != server_status::reconnecting);
  };
  for (auto& waiting : std::exchange(drains_, {})) {
    std::erase_if(waiting.moving, has_arrived);
    if (waiting.moving.empty())
      waiting.response.deliver({});
    else
      drains_.push_back(std::move(waiting));
  }

  if (listings_.empty() || !rules_) return;
  std::vector<node_info> all;
  for (const auto& [name, address] : rules_->nodes) {
    if (!has_been_tried(name)) return;
    const auto& node = nodes_.at(name);
    auto& info = all.emplace_back(
        node_info{name,
                  address,
                  node.up,
                  node.up && placement_.availability_of(name) != availability::open,
                  {},
                  node.failure});
    for (const auto& [slot, server] : servers_)
      if (server.node == name) info.servers.push_back(server.name());
    std::ranges::sort(info.servers);
  }
  for (auto& response : std::exchange(listings_, {})) response.deliver(all);
}

/// False while the first attempt to reach the node is under way.
bool dispatcher_state::has_been_tried(const std::string& node) const {
  return !rules_->nodes.contains(node) || nodes_.at(node).up || nodes_.at(node).failure;
}

/// Empty if the actor is no longer the worker of any node.
std::string dispatcher_state::node_of(const caf::actor_addr& worker) const {
  for (const auto& [name, node] : nodes_)
    if (node.worker && node.worker.address() == worker) return name;
  return {};
}

}  // namespace troupe::actors
