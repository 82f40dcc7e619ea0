// Tells a server's copy which clients had state in a process that it replaces.
//
// The server actor follows a client's writes across its own processes. This follows them from one
// copy to another, as after a reload, and through the store from one daemon to the next. A state
// key names one client's state in one server, whichever copy holds it.

#include <algorithm>

#include "actors/runtime/supervisor/state.hpp"

namespace troupe::actors {
namespace {

/// In place of a copy, for state that was under another supervisor.
constexpr std::uint64_t copy_of_earlier_run = UINT64_MAX;
/// How long after leaving a client is still told of a loss.
constexpr std::chrono::days record_lifetime{90};

}  // namespace

/// Returns true if the grant has to wait for the store. The store learns of a write before it is
/// sent, since the daemon may be killed right afterwards.
bool supervisor_state::must_ask_store(const user& who, const server_command& command) {
  const bool saves = command.client.outlives_runtime();
  if (!io_->store || !(saves || command.client.is_command())) return false;
  awaiting_store_.emplace(++last_ticket_, std::pair{who, command});
  io_->with_store(
      [me = self(), store = io_->store, ticket = last_ticket_, keys = command.state_keys, saves] {
        const bool has_written = std::ranges::any_of(keys, [&](const std::string& key) {
          return store->load_server(key, record_lifetime).is_written;
        });
        if (saves)
          for (const auto& key : keys) store->save_written(key, true);
        send_anonymously(me, stored_writes_loaded{ticket, has_written});
      });
  return true;
}

void supervisor_state::on(stored_writes_loaded& stored) {
  const auto waiting = awaiting_store_.extract(stored.ticket);
  const auto& [who, command] = waiting.mapped();
  const bool is_known = std::ranges::any_of(command.state_keys, [this](const std::string& key) {
    const auto known = states_.find(key);
    return known != states_.end() && known->second.expires > now();
  });
  if (!is_known)
    for (const auto& key : command.state_keys)
      states_[key] = {stored.has_written ? copy_of_earlier_run : 0, now() + record_lifetime};
  grant_access(who, command, true);
}

void supervisor_state::carry_state_over(child& running, workspace_record& workspace,
                                        const server_command& command) {
  auto& who = running.writers[command.client.id];
  who.client = command.client;
  who.state_keys.insert(command.state_keys.begin(), command.state_keys.end());
  workspace.state_keys.insert(command.state_keys.begin(), command.state_keys.end());
  bool is_lost = false;
  for (const auto& key : command.state_keys) {
    const auto known = states_[key];
    if (known.copy == 0 || known.copy == running.id || known.expires <= now()) continue;
    is_lost = true;
    // The copy that a changed entry has left behind would wait in vain for its owner.
    if (lingering_.contains(known.copy))
      if (auto& former = children_.at(known.copy);
          former.owner && former.owner->id == command.client.id)
        stop_copy(former, true);
  }
  if (is_lost) send(running.server, state_was_lost{command.client.id});
  who.is_listed = running.facts().writers.contains(command.client.id);
  for (const auto& key : command.state_keys) {
    auto& known = states_[key];
    known = {is_lost || who.is_listed || known.copy == running.id ? running.id : 0};
  }
}

void supervisor_state::follow_writers(child& running) {
  for (auto& [client, who] : running.writers) {
    const bool is_listed = running.facts().writers.contains(client);
    if (std::exchange(who.is_listed, is_listed) != is_listed)
      record_state(who, is_listed ? 0 : running.id, is_listed ? running.id : 0);
  }
}

void supervisor_state::on(loss_reported& notice) {
  auto* running = sending_child();
  if (running == nullptr) return;
  const auto who = running->writers.find(notice.client);
  if (who != running->writers.end()) record_state(who->second, running->id, 0);
}

/// Moves the client's state from one copy to another, where 0 is none. Keys whose state is in a
/// third copy by now are left alone.
void supervisor_state::record_state(const writer& who, std::uint64_t from, std::uint64_t to) {
  std::set<std::string> changed;
  for (const auto& key : who.state_keys) {
    const auto known = states_.find(key);
    if (known == states_.end() || known->second.copy != from) continue;
    known->second.copy = to;
    changed.insert(key);
  }
  if (who.client.outlives_runtime() || (who.client.is_command() && to == 0))
    save_written(changed, to != 0);
}

void supervisor_state::on_restart_requested(child& running, protocol::client_id client) {
  running.setup.inherited.writers.erase(client);
  send(running.server, restart_requested{client});
  // A write that is waiting keeps the client listed, so only the server's report may clear it.
  if (const auto who = running.writers.find(client);
      who != running.writers.end() && who->second.is_listed)
    record_state(who->second, 0, running.id);
}

void supervisor_state::on(forget_writes& order) {
  for (const auto& key : order.state_keys)
    if (const auto known = states_.find(key); known != states_.end()) known->second.copy = 0;
  if (sending_workspace().client.is_command())
    save_written({order.state_keys.begin(), order.state_keys.end()}, false);
}

void supervisor_state::save_written(const std::set<std::string>& state_keys, bool has_written) {
  if (!io_->store || state_keys.empty()) return;
  io_->with_store([store = io_->store, state_keys, has_written] {
    for (const auto& key : state_keys) store->save_written(key, has_written);
  });
}

void supervisor_state::expire_records_of(const workspace_record& left) {
  for (const auto& key : left.state_keys) {
    const auto known = states_.find(key);
    if (known == states_.end()) continue;
    if (left.client.can_return())
      known->second.expires =
          now() + (known->second.copy != 0 ? record_lifetime : returning_client_time);
    else
      states_.erase(known);
  }
  if (states_.size() <= 2 * states_after_sweep_) return;
  std::erase_if(states_, [this](const auto& known) { return known.second.expires <= now(); });
  states_after_sweep_ = states_.size();
}

}  // namespace troupe::actors
