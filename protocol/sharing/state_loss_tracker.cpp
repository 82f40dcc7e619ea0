#include "protocol/sharing/state_loss_tracker.hpp"

#include <utility>

namespace troupe::protocol {

state_loss_tracker::state_loss_tracker(const std::set<client_id>& earlier_writers) {
  for (const auto client : earlier_writers) records_[client].loss = inherited_loss;
}

void state_loss_tracker::on_write_accepted(client_id client) {
  ++record_of(client).open_writes;
}

void state_loss_tracker::on_write_ended(client_id client, bool may_have_run) {
  const auto at = records_.find(client);
  auto& state = at->second;
  --state.open_writes;
  if (may_have_run && is_running_) state.written = true;
  if (may_have_run && !is_running_) lose(state, true);
  drop_if_clean(at);
}

void state_loss_tracker::on_process_ended() {
  is_running_ = false;
  for (auto& [client, state] : records_)
    if (std::exchange(state.written, false)) lose(state, false);
}

void state_loss_tracker::on_state_lost(client_id client) {
  auto& state = record_of(client);
  if (state.loss == 0) state.loss = inherited_loss;
  state.lost_only_open_writes = false;
}

auto state_loss_tracker::loss_of(client_id client) const -> loss_id {
  const auto at = records_.find(client);
  return at != records_.end() ? at->second.loss : 0;
}

bool state_loss_tracker::has_lost_earlier_writes(client_id client) const {
  return loss_of(client) != 0 && !records_.at(client).lost_only_open_writes;
}

void state_loss_tracker::acknowledge(client_id client, loss_id loss) {
  const auto at = records_.find(client);
  if (at == records_.end() || at->second.loss != loss) return;
  at->second.loss = 0;
  drop_if_clean(at);
}

void state_loss_tracker::forget(client_id client) {
  const auto at = records_.find(client);
  if (at == records_.end()) return;
  at->second = {at->second.open_writes};
  drop_if_clean(at);
}

std::set<client_id> state_loss_tracker::writers() const {
  std::set<client_id> clients;
  for (const auto& [client, state] : records_) clients.insert(client);
  return clients;
}

bool state_loss_tracker::take_change() {
  return std::exchange(changed_, false);
}

auto state_loss_tracker::record_of(client_id client) -> record& {
  const auto [at, is_new] = records_.try_emplace(client);
  changed_ = changed_ || is_new;
  return at->second;
}

void state_loss_tracker::lose(record& state, bool is_open_write) {
  state.lost_only_open_writes = is_open_write && (state.loss == 0 || state.lost_only_open_writes);
  if (state.loss == 0) state.loss = ++last_loss_;
}

void state_loss_tracker::drop_if_clean(position at) {
  const auto& state = at->second;
  if (state.open_writes > 0 || state.written || state.loss != 0) return;
  records_.erase(at);
  changed_ = true;
}

error state_lost_error() {
  return {
      errc::state_lost,
      "was restarted, and has lost what earlier calls set up in it; redo that set-up, then "
      "repeat this call\nif it keeps nothing between calls, give its entry \"stateless\": true"};
}

bool reveals_restart(errc code) {
  return code == errc::state_lost || code == errc::connection_lost || code == errc::unreachable ||
         code == errc::suspended;
}

}  // namespace troupe::protocol
