// Whose state the server's process holds, and which clients must be told that theirs is gone.
//
// The supervisor gives each writer a copy of its own, by the tools as they were listed. This is the
// last check before a call is sent, and the only one in a cluster.

#include "actors/runtime/server/state.hpp"

namespace troupe::actors {
namespace {

error owned_by_another() {
  return {errc::denied,
          "holds the state of another client, and a cluster runs only one copy of it; to let "
          "clients share that state, give its entry \"share\": \"global\", or \"stateless\": true "
          "if it keeps none"};
}

}  // namespace

std::optional<error> server_state::check_state(protocol::call_request& request,
                                               const protocol::offered_tool* tool) {
  if (tool != nullptr && !tool->read_only && !std::exchange(request.writes, true))
    writes_.on_write_accepted(request.client);
  if (!keeps_state()) return std::nullopt;
  if (facts_.owner && *facts_.owner != request.client) {
    if (!setup_.spec->is_only_copy) returning_ = return_reason::other_owner;
    return owned_by_another();
  }
  if (!request.writes) return std::nullopt;
  if (loses_state() && writes_.loss_of(request.client) != 0) return protocol::state_lost_error();
  if (tool != nullptr && is_copy_on_write_ && !facts_.owner) {
    facts_.owner = request.client;
    facts_changed_ = true;
  }
  report_writers();
  return std::nullopt;
}

/// At once, so that the supervisor knows of a write before its caller has the answer.
void server_state::report_writers() {
  if (writes_.take_change() && (loses_state() || !facts_.writers.empty())) {
    facts_.writers = loses_state() ? writes_.writers() : std::set<protocol::client_id>{};
    facts_changed_ = true;
  }
  if (facts_changed_ && is_ready()) set_status(facts_.status, facts_.failure);
}

std::uint64_t server_state::loss_shown_by(const protocol::call_request& request,
                                          const error& failure) const {
  return protocol::reveals_restart(failure.code) && !request.method.empty()
             ? writes_.loss_of(request.client)
             : 0;
}

void server_state::on(loss_reported& notice) {
  writes_.acknowledge(notice.client, notice.loss);
  // No report goes out yet, so none would show the supervisor that this loss has come and gone.
  if (!is_ready() && writes_.loss_of(notice.client) == 0) send(setup_.supervisor, notice);
}

void server_state::on(state_was_lost& notice) {
  writes_.on_state_lost(notice.client);
}

void server_state::on(restart_requested& notice) {
  writes_.forget(notice.client);
}

/// The only copy starts afresh once its owner has left. The members of a cluster never leave.
void server_state::release_ownership_of(std::uint64_t caller) {
  if (owners_scopes_.erase(caller) == 0 || !owners_scopes_.empty()) return;
  if (facts_.owner.value_or(protocol::host_client) != protocol::host_client)
    send(scheduler_, connection_wanted{protocol::connect_reason::reconnect});
}

}  // namespace troupe::actors
