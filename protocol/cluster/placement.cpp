#include "protocol/cluster/placement.hpp"

#include <algorithm>
#include <utility>

namespace troupe::protocol {

void placement::set_rules(const settings& rules) {
  // For SIGKILL to take effect, and for clocks that run at slightly different rates.
  constexpr milliseconds margin{100};
  lease_ = rules.cluster.lease;
  // A keeper goes by the grace that it was started with.
  stop_time_ = std::max(stop_time_, 2 * rules.shutdown_grace + margin);
}

auto placement::availability_of(const std::string& node) const -> availability {
  const auto found = nodes_.find(node);
  return found != nodes_.end() ? found->second.state : availability::closed;
}

bool placement::on_lease(const std::string& node, time_point now) {
  auto& record = nodes_[node];
  record.lease_ends = std::max(record.lease_ends, now + lease_);
  return !std::exchange(record.has_lease, true);
}

void placement::on_loss(const std::string& node) {
  set_availability(node, availability::closed);
  on_lease_expired(node);
  // What comes back under the node's name may be another machine.
  for (auto& [server, server_fence] : fences_)
    if (server_fence.except == node) server_fence.except.clear();
  for (auto next = assignments_.begin(); next != assignments_.end();)
    if (const auto [server, assigned] = *next++; assigned.node == node)
      unassign(server, lease_end(node), false);
}

void placement::set_foreign(const std::string& node, bool foreign, time_point now) {
  auto& record = nodes_[node];
  if (std::exchange(record.is_foreign, foreign)) record.foreign_lease_ends = now + lease_;
}

bool placement::is_contested(const candidates& among) const {
  return among.size() > 1 && std::ranges::any_of(among, [this](const std::string& node) {
           return nodes_.contains(node) && nodes_.at(node).is_foreign;
         });
}

std::string placement::choose(const std::string& server, const candidates& among,
                              time_point now) const {
  if (is_contested(among)) return {};
  const bool leased = among.size() > 1;
  const auto wanted =
      any_available(among, availability::open) ? availability::open : availability::draining;
  const bool is_fenced = fenced_until(server, among, now) != never;
  const auto server_fence = fences_.find(server);
  const std::pair<const std::string, node_record>* best = nullptr;
  for (const auto& name : among) {
    const auto node = nodes_.find(name);
    if (node == nodes_.end() || node->second.state != wanted) continue;
    if (leased && !node->second.has_lease) continue;
    if (is_fenced && (server_fence == fences_.end() || server_fence->second.except != name))
      continue;
    if (best == nullptr || node->second.load < best->second.load) best = &*node;
  }
  return best != nullptr ? best->first : "";
}

time_point placement::fenced_until(const std::string& server, const candidates& among,
                                   time_point now) const {
  auto until = among.size() > 1 ? started_ + lease_ + stop_time_ : now;
  for (const auto& name : among)
    if (const auto node = nodes_.find(name); among.size() > 1 && node != nodes_.end())
      until = std::max(until, node->second.foreign_lease_ends + stop_time_);
  if (const auto server_fence = fences_.find(server); server_fence != fences_.end())
    until = std::max(until, server_fence->second.until);
  return until > now ? until : never;
}

bool placement::any_available(const candidates& among, availability least) const {
  return std::ranges::any_of(
      among, [&](const std::string& node) { return availability_of(node) <= least; });
}

void placement::place(const std::string& server, const candidates& among, const std::string& node) {
  assignments_[server] = {node, among.size() > 1};
  ++nodes_[node].load;
}

void placement::on_released(const std::string& server, time_point now) {
  // The node gets the order to stop before any later lease, so only the current lease counts.
  if (const auto assigned = assignments_.find(server); assigned != assignments_.end())
    unassign(server, assigned->second.leased ? lease_end(assigned->second.node) : now, true);
}

void placement::on_evicted(const std::string& server, time_point now) {
  unassign(server, now, true);
}

void placement::unassign(const std::string& server, time_point stop_begins_by, bool may_return) {
  const auto assigned = assignments_.extract(server);
  if (!assigned) return;
  const auto& [node, leased] = assigned.mapped();
  --nodes_[node].load;
  if (!leased && !may_return) return;
  auto& server_fence = fences_[server];
  server_fence = {may_return ? node : "",
                  std::max(server_fence.until, stop_begins_by + stop_time_)};
}

/// An earlier coordinator may have granted a lease just before this one started.
time_point placement::lease_end(const std::string& node) const {
  return std::max(nodes_.at(node).lease_ends, started_ + lease_);
}

}  // namespace troupe::protocol
