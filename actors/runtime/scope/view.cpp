// What a scope sees: the catalog's snapshot, its own selection and its limits.

#include <algorithm>

#include "actors/runtime/scope/state.hpp"
#include "protocol/tools/unknown.hpp"

namespace troupe::actors {

void scope_state::on(snapshot_published& published) {
  current_ = std::move(published.current);
  if (!stopped_.empty() || !setup_.view.grants.empty() || access_.size() > current_->routes.size())
    forget_departed_servers();
  report_earlier_losses();
  for (auto& [message, done] : std::exchange(selections_, {})) on(message, std::move(done));
  advance_waiting();
}

void scope_state::advance_waiting() {
  for (const auto ticket : std::exchange(waiting_, {}))
    if (const auto at = calls_.find(ticket); at != calls_.end()) advance(at);
}

void scope_state::on(select_tools& message, promise<void> done) {
  if (!has_seen(message.revision)) {
    selections_.emplace_back(std::move(message), std::move(done));
    return;
  }
  for (const auto& name : message.names) {
    const auto* item = current_->tools->find(name);
    if (item == nullptr || !setup_.view.can_call(*current_->tools, *item))
      return done.deliver(protocol::unknown_tool({}, name, *current_->tools, setup_.view));
  }
  setup_.view.selected.insert(message.names.begin(), message.names.end());
  announce_view();
  done.deliver({});
}

void scope_state::on(narrow_scope& order) {
  setup_.needs_approval = setup_.needs_approval || order.needs_approval;
  if (!order.filter || std::ranges::count(setup_.view.filters, *order.filter) > 0) return;
  setup_.view.filters.push_back(std::move(*order.filter));
  announce_view();
}

void scope_state::forget_departed_servers() {
  std::set<caf::actor_addr> still_routed;
  std::set<slot_id> slots;
  for (const auto& [name, to] : current_->routes) {
    slots.insert(to.slot);
    if (stopped_.contains(to.server.address())) still_routed.insert(to.server.address());
  }
  stopped_ = std::move(still_routed);
  std::erase_if(access_, [&](const auto& known) { return !slots.contains(known.first); });
  std::erase_if(told_of_failure_, [&](const auto& told) { return !slots.contains(told.first); });
  // A child can be given a grant for a slot that its first snapshot does not have yet.
  const auto newest = slots.empty() ? 0 : *slots.rbegin();
  std::erase_if(setup_.view.grants, [&](const auto& grant) {
    return grant.first < newest && !slots.contains(grant.first);
  });
}

void scope_state::announce_view() {
  send(setup_.host, view_changed{setup_.id, setup_.view});
  send(setup_.events, publish{{tools_changed{}}});
}

}  // namespace troupe::actors
