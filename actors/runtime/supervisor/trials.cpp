// Behind a gateway nobody types `reconnect`, so a server that was given up on gets a trial when a
// client attaches, and now and then while one is attached.

#include <algorithm>

#include "actors/runtime/supervisor/state.hpp"

namespace troupe::actors {
namespace {

bool is_given_up(server_status status) {
  return status == server_status::failed || status == server_status::suspended;
}

}  // namespace

void supervisor_state::on(client_count_changed& change) {
  auto& workspace = sending_workspace();
  const bool had_clients = workspace.client_count > 0;
  workspace.client_count += change.delta;
  if (had_clients != (workspace.client_count > 0))
    for (const auto& [slot, used] : workspace.slots) reschedule(*used.copy);
  if (change.delta <= 0) return;
  for (const auto& [slot, used] : workspace.slots) offer_trial(*used.copy);
}

void supervisor_state::offer_trial(child& running) {
  if (running.on_trial || !is_given_up(running.status())) return;
  if (running.last_trial && now() < *running.last_trial + running.setup.rules->reconnect.trial_gap)
    return;
  running.last_trial = now();
  const auto announce = [this, &running](bool on_trial) {
    running.on_trial = on_trial;
    reschedule(running);
    for (const auto& who : running.users) tell_status(running, who);
  };
  // `running` is still valid in the handler, because a child's commands end before it does.
  send_command(running, {0, 0, server_command_kind::connect, protocol::connect_reason::trial},
               [announce](const result<std::string>&) { announce(false); });
  announce(true);
}

time_point supervisor_state::next_trial(const child& running) const {
  const auto& rules = running.setup.rules->reconnect;
  if (running.on_trial || !is_given_up(running.status()) || rules.trial_interval.count() == 0)
    return never;
  const bool has_clients = std::ranges::any_of(running.users, [this](const user& who) {
    return workspaces_.at(who.first.address()).client_count > 0;
  });
  if (!has_clients) return never;
  const auto due = running.given_up_at + rules.trial_interval;
  if (!running.last_trial) return due;
  return std::max(due, *running.last_trial + std::max(rules.trial_interval, rules.trial_gap));
}

/// A trial shows from its first moment, so that the client that caused it waits for its outcome.
void supervisor_state::tell_status(const child& running, const user& who) {
  if (!running.last_report) return;
  auto report = *running.last_report;
  if (running.on_trial && is_given_up(report.facts.status)) {
    report.facts.status = server_status::connecting;
    report.server = running.server;
  }
  tell(who, std::move(report));
}

}  // namespace troupe::actors
