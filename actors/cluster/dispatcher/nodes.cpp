// The dispatcher and its nodes: their coming and going, leases and draining.

#include <algorithm>

#include "actors/cluster/dispatcher/state.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {

void dispatcher_state::adopt_rules(const shared<settings>& rules) {
  const auto before = std::exchange(rules_, rules);
  if (before == rules) return;
  placement_.set_rules(*rules);
  must_review_ = true;
  if (before && before->nodes == rules->nodes) return;
  for (const auto& [name, address] : rules->nodes)
    if (auto& node = nodes_[name]; !before || !before->nodes.contains(name)) node.failure.reset();
  for (auto& [slot, server] : guests_) {
    if (server.node.empty() ||
        (rules->nodes.contains(server.node) && before->nodes.contains(server.node) &&
         rules->nodes.at(server.node) == before->nodes.at(server.node)))
      continue;
    // The line is about to be dropped, and the server would go on without it.
    send(agent_of(server), release{slot});
    placement_.on_released(server.name(), now());
    placement_.set_intake(server.node, intake::closed);
    unplace(server,
            {errc::connection_lost, member_called(server.node) + " was taken out of the cluster"});
  }
  send(setup_.peers, meet{rules->nodes});
  send(setup_.herald, meet{rules->nodes});
}

void dispatcher_state::on(attend& change) {
  attendance_ += change.arrivals;
  send(setup_.supervisor, change);
  for (const auto& [name, node] : nodes_)
    if (node.up) send(node.agent, change);
}

void dispatcher_state::on(peer_changed& change) {
  auto& node = nodes_[change.node];
  must_review_ = true;
  placement_.set_foreign(change.node,
                         !change.services && change.services.error().code == errc::denied, now());
  if (change.services) {
    node = {caf::actor_cast<agent_actor>((*change.services)[agent_service])};
    return send(node.agent, take_charge{});
  }
  node = {.failure = change.services.error()};
  placement_.on_loss(change.node);
  for (auto& [slot, server] : guests_)
    if (server.node == change.node) unplace(server, {errc::connection_lost, node.failure->message});
}

/// A server that has kept running is taken over as it is.
void dispatcher_state::on(holdings& found) {
  const auto name = node_of(sender<caf::actor_addr>());
  if (name.empty()) return;
  auto& node = nodes_.at(name);
  node.up = true;
  placement_.set_intake(name, found.leaving    ? intake::closed
                              : found.draining ? intake::draining
                                               : intake::open);
  const std::set keys(found.keys.begin(), found.keys.end());
  for (const auto slot : std::set{waiting_})
    if (auto& server = guests_.at(slot);
        keys.contains(server.wish.key) && std::ranges::count(server.candidates(), name) > 0)
      place(server, name);
  send(node.agent, drop_unclaimed{});
  send(node.agent, attend{attendance_});
  must_review_ = true;
}

void dispatcher_state::on(lease_wanted& wish) {
  const auto name = node_of(wish.agent.address());
  if (name.empty() || !nodes_.at(name).up) return;
  const auto length = rules_->cluster.lease;
  send(wish.agent, lease_granted{wish.asked_at + length, length});
  must_review_ = placement_.on_lease(name, now()) || must_review_;
}

void dispatcher_state::on(node_leaving& /*notice*/) {
  if (const auto name = node_of(sender<caf::actor_addr>()); !name.empty())
    placement_.set_intake(name, intake::closed);
  must_review_ = true;
}

void dispatcher_state::on(list_nodes& /*wish*/, promise<std::vector<node_info>> duty) {
  listings_.push_back(std::move(duty));
}

void dispatcher_state::on(drain_node& order, promise<void> duty) {
  if (!rules_ || !rules_->nodes.contains(order.node)) {
    std::vector<std::string> names;
    for (const auto& [name, node] : nodes_) names.push_back(name);
    return duty.deliver(error{errc::usage, "there is no node \"" +
                                               protocol::escape_line(order.node) + '"' +
                                               protocol::suggestion(order.node, names)});
  }
  const auto& node = nodes_.at(order.node);
  if (placement_.intake_of(order.node) == intake::closed)
    return duty.deliver(node.failure.value_or(
        error{errc::unreachable, member_called(order.node) + " is starting or stopping"}));
  send(node.agent, order);
  placement_.set_intake(order.node, order.draining ? intake::draining : intake::open);
  move_drained_servers();
  must_review_ = true;
  drain_wait added{{}, std::move(duty)};
  for (const auto& [slot, server] : guests_)
    if (order.draining && server.node == order.node && server.vacating) added.moving.insert(slot);
  drains_.push_back(std::move(added));
}

void dispatcher_state::move_drained_servers() {
  for (auto& [slot, server] : guests_) {
    if (server.node.empty() || server.vacating ||
        placement_.intake_of(server.node) != intake::draining ||
        !placement_.any_takes(server.candidates(), intake::open))
      continue;
    server.vacating = true;
    send(agent_of(server), vacate{slot});
  }
}

void dispatcher_state::answer_waiters() {
  const auto has_arrived = [this](slot_id slot) {
    const auto found = guests_.find(slot);
    if (found == guests_.end()) return true;
    const auto& server = found->second;
    return server.refusal ||
           (!server.vacating && !server.node.empty() && server.facts.node == server.node &&
            server.facts.status != server_status::reconnecting);
  };
  for (auto& waiting : std::exchange(drains_, {})) {
    std::erase_if(waiting.moving, has_arrived);
    if (waiting.moving.empty())
      waiting.duty.deliver({});
    else
      drains_.push_back(std::move(waiting));
  }

  if (listings_.empty() || !rules_) return;
  std::vector<node_info> all;
  for (const auto& [name, address] : rules_->nodes) {
    if (!is_settled(name)) return;
    const auto& node = nodes_.at(name);
    auto& info = all.emplace_back(node_info{name,
                                            address,
                                            node.up,
                                            node.up && placement_.intake_of(name) != intake::open,
                                            {},
                                            node.failure});
    for (const auto& [slot, server] : guests_)
      if (server.node == name) info.servers.push_back(server.name());
    std::ranges::sort(info.servers);
  }
  for (auto& duty : std::exchange(listings_, {})) duty.deliver(all);
}

/// False while the first attempt to reach it is under way.
bool dispatcher_state::is_settled(const std::string& node) const {
  return !rules_->nodes.contains(node) || nodes_.at(node).up || nodes_.at(node).failure;
}

/// Empty if that is no node's agent any more.
std::string dispatcher_state::node_of(const caf::actor_addr& agent) const {
  for (const auto& [name, node] : nodes_)
    if (node.agent && node.agent.address() == agent) return name;
  return {};
}

}  // namespace troupe::actors
