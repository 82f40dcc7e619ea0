// A scope's access to the copies of its servers, and the errors that tell a client of lost state.

#include "actors/runtime/scope/state.hpp"
#include "protocol/sharing/state_loss_tracker.hpp"

namespace troupe::actors {

using protocol::access_level;

namespace {

/// Calls that a client makes in parallel arrive within this time of each other.
constexpr milliseconds parallel_calls_spread{200};

}  // namespace

/// False if the call has to wait for the workspace's answer.
bool scope_state::gain_access(open_call& open, const route& to, bool writes) {
  if (!setup_.workspace) {
    const auto& gateway = open.message.gateway;
    open.client = gateway && gateway->on_behalf_of != 0 ? gateway->on_behalf_of : setup_.member.id;
    return true;
  }
  auto& known = access_[to.slot];
  const auto needed = writes ? access_level::write : access_level::read;
  open.client = known.client;
  if (known.is_asking) return false;
  if (known.server == to.server && known.level >= needed) return true;
  known.is_asking = true;
  send(setup_.workspace, access_wanted{to.slot, needed, to.server});
  return false;
}

void scope_state::on(access_granted& granted) {
  if (granted.level == access_level::none)
    access_.erase(granted.slot);
  else
    access_[granted.slot] = {std::move(granted.server), granted.level, granted.client};
  advance_waiting();
}

/// The server has returned the call unsent, because it is draining, another client owns it by now,
/// or the host has renewed its entry.
void scope_state::reroute(position at, return_reason why) {
  auto& open = at->second;
  open.stage = phase::stalled;
  if (why == return_reason::new_entry) open.message.request.was_challenged = true;
  // Not every client gets a new entry, so the workspace is asked. In a cluster they all do.
  if (why == return_reason::draining || (why == return_reason::new_entry && !setup_.workspace))
    stopped_.insert(open.server.address());
  else if (auto& known = access_[open.slot]; known.server == open.server)
    known.level = access_level::none;
  advance(at);
}

/// An error that tells of a loss waits for the writes that were made together with its call, so
/// that the server refuses those too. A host's own calls are too close together for a crash to come
/// between them.
bool scope_state::must_delay_error(position at) {
  auto& open = at->second;
  if (open.end.loss == 0 || open.cancel_reason) return false;
  const bool may_split_a_batch = open.message.gateway && open.end.lost_earlier_writes;
  if (open.end.outcome.error().code != errc::state_lost && !may_split_a_batch) return false;
  if (open.delayed_until == never) {
    open.delayed_until = now() + parallel_calls_spread;
    delayed_.emplace(open.delayed_until, at->first);
  }
  return now() < open.delayed_until;
}

/// Tells the server that the client is about to learn of its loss. A client that has cancelled the
/// call may never see the error, so it does not count.
void scope_state::report_loss(const open_call& open) {
  if (open.end.loss != 0 && !open.cancel_reason)
    send(open.server, loss_reported{open.client, open.end.loss});
}

/// Goes to the failed actor's successor as soon as that is known. Any later, and it could be taken
/// for the report of a newer loss.
void scope_state::report_earlier_losses() {
  if (told_of_failure_.empty()) return;
  for (const auto& [name, to] : current_->routes) {
    if (!to.server || stopped_.contains(to.server.address())) continue;
    std::erase_if(told_of_failure_, [&, &successor = to](const auto& told) {
      if (told.first != successor.slot) return false;
      send(successor.server,
           loss_reported{told.second, protocol::state_loss_tracker::inherited_loss});
      return true;
    });
  }
}

}  // namespace troupe::actors
