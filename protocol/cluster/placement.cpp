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

auto placement::intake_of(const std::string& node) const -> intake {
  const auto found = nodes_.find(node);
  return found != nodes_.end() ? found->second.takes : intake::closed;
}

bool placement::on_lease(const std::string& node, time_point now) {
  auto& record = nodes_[node];
  record.lease_ends = std::max(record.lease_ends, now + lease_);
  return !std::exchange(record.has_lease, true);
}

void placement::on_loss(const std::string& node) {
  set_intake(node, intake::closed);
  on_lapse(node);
  // What comes back under the node's name may be another machine.
  for (auto& [server, wall] : fences_)
    if (wall.except == node) wall.except.clear();
  for (auto next = seats_.begin(); next != seats_.end();)
    if (const auto [server, taken] = *next++; taken.node == node)
      unseat(server, lease_end(node), false);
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
  const auto wanted = any_takes(among, intake::open) ? intake::open : intake::draining;
  const bool is_fenced = fenced_until(server, among, now) != never;
  const auto wall = fences_.find(server);
  const std::pair<const std::string, node_record>* best = nullptr;
  for (const auto& name : among) {
    const auto node = nodes_.find(name);
    if (node == nodes_.end() || node->second.takes != wanted) continue;
    if (leased && !node->second.has_lease) continue;
    if (is_fenced && (wall == fences_.end() || wall->second.except != name)) continue;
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
  if (const auto wall = fences_.find(server); wall != fences_.end())
    until = std::max(until, wall->second.until);
  return until > now ? until : never;
}

bool placement::any_takes(const candidates& among, intake least) const {
  return std::ranges::any_of(among,
                             [&](const std::string& node) { return intake_of(node) <= least; });
}

void placement::place(const std::string& server, const candidates& among, const std::string& node) {
  seats_[server] = {node, among.size() > 1};
  ++nodes_[node].load;
}

void placement::on_released(const std::string& server, time_point now) {
  // No later lease can reach the node before the order does.
  if (const auto taken = seats_.find(server); taken != seats_.end())
    unseat(server, taken->second.leased ? lease_end(taken->second.node) : now, true);
}

void placement::on_vacated(const std::string& server, time_point now) {
  unseat(server, now, true);
}

void placement::unseat(const std::string& server, time_point stop_begins_by, bool may_return) {
  const auto taken = seats_.extract(server);
  if (!taken) return;
  const auto& [node, leased] = taken.mapped();
  --nodes_[node].load;
  if (!leased && !may_return) return;
  auto& wall = fences_[server];
  wall = {may_return ? node : "", std::max(wall.until, stop_begins_by + stop_time_)};
}

/// An earlier coordinator may have granted one until the moment that this one started.
time_point placement::lease_end(const std::string& node) const {
  return std::max(nodes_.at(node).lease_ends, started_ + lease_);
}

}  // namespace troupe::protocol
