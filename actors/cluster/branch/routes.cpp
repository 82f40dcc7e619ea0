// The branch between the other members and its own catalog.

#include <algorithm>

#include "actors/cluster/branch/state.hpp"
#include "protocol/lifecycle/blame.hpp"

namespace troupe::actors {
namespace {

bool is_same_offer(const shared<protocol::tool_offer>& one,
                   const shared<protocol::tool_offer>& other) {
  return one && other && one->generation == other->generation && one->cached == other->cached &&
         one->instructions == other->instructions && one->tools == other->tools;
}

}  // namespace

void branch_state::on(peer_changed& change) {
  auto& other = contact_with(change.node);
  const bool is_coordinator = change.node.empty();
  if (change.services) {
    other = {(*change.services)[is_coordinator ? herald_service : agent_service]};
    send(caf::actor_cast<herald_actor>(other.actor), follow{});
  } else {
    if (std::exchange(other.actor, nullptr))
      other.patience_ends = now() + 2 * setup_.rules->cluster.peer_timeout;
    other.failure = change.services.error();
    other.servers.clear();
  }
  if (is_coordinator) {
    herald_ = caf::actor_cast<herald_actor>(other.actor);
    far_workspace_ = change.services
                         ? caf::actor_cast<workspace_actor>((*change.services)[workspace_service])
                         : workspace_actor{};
    is_joined_ = false;
    is_joining_ = change.services.has_value();
  }
  reroute_all(change.node);
}

void branch_state::on(server_keys& changes) {
  for (auto& [name, key] : changes.keys) {
    if (key.empty())
      keys_.erase(name);
    else
      keys_[name] = std::move(key);
    if (borrowed_.contains(name)) reroute(name);
  }
}

void branch_state::on(servers_placed& placed) {
  const auto from = sender<caf::actor_addr>();
  for (auto& [node, other] : contacts_) {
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

void branch_state::on(catalog_changes& changes) {
  if (sender<caf::actor_addr>() != own_.address()) return take_routes(changes);
  // Even without servers, scopes need a first snapshot.
  send(setup_.catalog, changes);
  for (const auto& [name, to] : changes.routes) {
    if (to)
      own_names_.insert(name);
    else if (own_names_.erase(name) != 0)
      reroute(name);
  }
}

void branch_state::take_routes(catalog_changes& changes) {
  const auto whole = std::exchange(next_incarnation_, {});
  publish news;
  if (whole) {
    incarnation_ = *whole;
    is_joined_ = true;
    is_joining_ = false;
    send(herald_, attend{attendance_});
    for (const auto& [name, server] : borrowed_) {
      if (!changes.routes.try_emplace(name).second || own_names_.contains(name)) continue;
      news.events.emplace_back(server_info{.name = name, .status = server_status::removed});
      news.events.emplace_back(prompts_changed{name});
      news.forgotten.push_back(name);
    }
  }
  for (auto& [name, next] : changes.routes) {
    if (next)
      take_route(name, std::move(*next), whole.has_value());
    else
      borrowed_.erase(name);
    reroute(name);
  }
  if (news.events.empty()) return;
  send(setup_.catalog, std::exchange(changes_, {}));
  send(setup_.catalog, std::move(news));
}

void branch_state::take_route(const std::string& name, route next, bool after_loss) {
  auto& server = borrowed_[name];
  const bool is_restarted = server.incarnation != incarnation_;
  // A coordinator that has just started has yet to find the servers that kept running.
  const bool is_undecided = next.node.empty() && !next.server && !next.refusal;
  server.is_carried_over = (after_loss || server.is_carried_over) && is_restarted && is_undecided &&
                           !server.told.node.empty();
  if (server.is_carried_over) return;
  const bool is_same = is_restarted ? !next.node.empty() && next.node == server.told.node
                                    : next.slot == server.told.slot;
  if (!is_same) server.slot = ++last_slot_;
  // Changes are found by comparing pointers.
  if (is_same && is_same_offer(next.offer, server.told.offer)) next.offer = server.told.offer;
  server.told = std::move(next);
  server.incarnation = incarnation_;
}

void branch_state::on(publish& news) {
  if (sender<caf::actor_addr>() != own_.address()) {
    // After each loss the herald tells every status again.
    std::erase_if(news.events, [this](const event& happened) {
      const auto* info = std::get_if<server_info>(&happened);
      if (info == nullptr) return false;
      const auto found = borrowed_.find(info->name);
      const auto before =
          found != borrowed_.end() ? std::exchange(found->second.info, *info) : std::nullopt;
      return own_names_.contains(info->name) || (before && before->status == info->status);
    });
    std::erase_if(news.forgotten,
                  [this](const std::string& name) { return own_names_.contains(name); });
  }
  send(setup_.catalog, std::move(news));
}

/// Calls go straight to a node, and wait a while for a member that is out of reach.
route branch_state::usable_route(const std::string& name, const borrowed& server) {
  auto to = server.told;
  to.slot = server.slot;
  to.borrowed = true;
  to.stale = !is_joined_ || server.is_carried_over;
  if (to.refusal) return to;
  const auto& home = contact_with(to.node);
  const auto found = home.servers.find(name);
  if (found != home.servers.end() && keys_.contains(name) && keys_.at(name) == found->second.key)
    to.server = found->second.actor;
  if (to.node.empty() && !is_joined_) to.server = nullptr;
  const auto& missed = home.is_given_up ? home : contact_with("");
  if (!to.server && missed.is_given_up)
    to.refusal = protocol::attribute(
        missed.failure.value_or(error{errc::unreachable, "cannot reach " + member_called(to.node)}),
        name, {});
  return to;
}

void branch_state::reroute(const std::string& name) {
  if (own_names_.contains(name)) return;
  const auto found = borrowed_.find(name);
  changes_.routes[name] =
      found != borrowed_.end() ? std::optional{usable_route(name, found->second)} : std::nullopt;
}

void branch_state::reroute_all(const std::string& node) {
  for (const auto& [name, server] : borrowed_)
    if (node.empty() || server.told.node == node) reroute(name);
}

auto branch_state::contact_with(const std::string& node) -> contact& {
  const auto [place, is_new] = contacts_.try_emplace(node);
  if (is_new) place->second.patience_ends = now() + 2 * setup_.rules->cluster.peer_timeout;
  return place->second;
}

server_info branch_state::last_known(const std::string& name, const borrowed& server) {
  auto info = server.info.value_or(server_info{name});
  const auto to = usable_route(name, server);
  info.tool_count = to.offer ? to.offer->tools.size() : 0;
  info.node = to.server ? to.node : "";
  if (to.server || server.told.refusal) return info;
  info.status = to.refusal ? server_status::failed : server_status::reconnecting;
  info.error = to.refusal.value_or(protocol::attribute(coordinator_failure(), name, {}));
  return info;
}

void branch_state::settle() {
  if (!changes_.routes.empty()) send(setup_.catalog, std::exchange(changes_, {}));
  if (is_joining_) return;
  for (const auto& resume : std::exchange(backlog_, {})) resume();
}

time_point branch_state::deadline() const {
  auto next = never;
  for (const auto& [node, other] : contacts_) next = std::min(next, other.patience_ends);
  return next;
}

void branch_state::on_time() {
  for (auto& [node, other] : contacts_) {
    if (other.patience_ends > now()) continue;
    other.patience_ends = never;
    other.is_given_up = true;
    reroute_all(node);
  }
}

}  // namespace troupe::actors
