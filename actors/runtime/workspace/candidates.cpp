// Replaces a connected server only once its changed entry has connected.
//
// Until then the registry's inputs keep the earlier entry, so the workspaces that follow it see no
// change, and the changed entry runs as a candidate, which has a slot but no route. On its
// promotion those workspaces acquire the same key, and so find its copy running.

#include "actors/runtime/workspace/state.hpp"
#include "config/policy/entry_changes.hpp"
#include "config/policy/trust.hpp"

namespace troupe::actors {

// -- the registry ---------------------------------------------------------------------------------

/// Runs after `inputs_` has got the new configuration, and before that is reconciled.
void server_registry::stage_changes(const registry_inputs& earlier) {
  for (const auto& [name, running] : earlier.configured) {
    if (stage_change(running, *earlier.disk)) continue;
    auto dropped = candidates_.extract(name);
    if (dropped.empty()) continue;
    release(dropped.mapped().server, false);
    servers_.at(name).change_error.reset();
  }
}

/// Returns whether the name keeps the entry of `running` for now.
bool server_registry::stage_change(const configuration::selected_server& running,
                                   const disk_probe& earlier_disk) {
  const auto& name = running.entry.name;
  const auto changed = inputs_.configured.find(name);
  const auto current = servers_.find(name);
  if (changed == inputs_.configured.end() || current == servers_.end() ||
      inputs_.own.contains(name) || !configuration::may_overlap(running, changed->second))
    return false;
  // A server that has a candidate may be restarting, or moving to another copy.
  if (current->second.facts.status != server_status::connected && !candidates_.contains(name))
    return false;
  const auto content = configuration::content_hash(running.entry);
  if (content == configuration::content_hash(changed->second.entry)) return false;

  auto kept = running;
  kept.policy.private_names = changed->second.policy.private_names;
  kept.entry.required = changed->second.entry.required;
  registered_server before{kept.entry};
  registered_server next{.entry = changed->second.entry, .is_candidate = true};
  identify(before, kept.entry, kept.policy, earlier_disk);
  identify(next, next.entry, changed->second.policy, *inputs_.disk);
  // The settings or another entry may have taken roots or variables from the running server.
  if (before.identity != current->second.identity || next.identity == before.identity) return false;

  if (const auto probe = earlier_disk.entries.find(content); probe != earlier_disk.entries.end()) {
    auto disk = std::make_shared<disk_probe>(*inputs_.disk);
    disk->entries.insert(*probe);
    inputs_.disk = std::move(disk);
  }
  auto& staged = candidates_[name];
  staged.selected = std::exchange(changed->second, std::move(kept));
  if (staged.server.identity == next.identity) {
    staged.server.entry = std::move(next.entry);
    return true;
  }
  release(staged.server, false);
  current->second.change_error.reset();
  next.disconnects = current->second.disconnects;
  staged.server = std::move(next);
  acquire(staged.server);
  return true;
}

registered_server* server_registry::candidate_for(const std::string& name) {
  const auto found = candidates_.find(name);
  return found != candidates_.end() ? &found->second.server : nullptr;
}

const configuration::launch_policy& server_registry::policy_of(
    const registered_server& server) const {
  return server.is_candidate ? candidates_.at(server.entry.name).selected.policy
                             : policy_of(server.entry.name);
}

registered_server& server_registry::promote(const std::string& name) {
  auto& current = servers_.at(name);
  auto staged = candidates_.extract(name);
  inputs_.configured.at(staged.key()) = std::move(staged.mapped().selected);
  changed_ = true;
  release(current, true);
  current = std::move(staged.mapped().server);
  current.is_candidate = false;
  by_slot_.at(current.slot) = &current;
  return current;
}

void server_registry::apply_change(const std::string& name) {
  auto staged = candidates_.extract(name);
  if (staged.empty()) return;
  release(staged.mapped().server, false);
  inputs_.configured.at(name) = std::move(staged.mapped().selected);
  changed_ = true;
  reconcile(name);
}

// -- the workspace --------------------------------------------------------------------------------

/// Connects even a lazy server. The outcome comes in its reports.
void workspace_state::connect_candidate(registered_server& candidate) {
  const auto demand = candidate.reported ? protocol::connect_reason::reconnect
                                         : protocol::connect_reason::connection;
  send_command(candidate, {.kind = server_command_kind::connect, .demand = demand},
               [](registered_server*, const result<std::string>&) {});
}

void workspace_state::on_candidate_report(registered_server& candidate, server_report& report) {
  const auto name = candidate.entry.name;
  candidate.reported = true;
  if (report.facts.status == server_status::connected) {
    const auto& promoted = registry_.promote(name);
    send(setup_.supervisor, update_settings{promoted.slot, rules_});
    log(log_level::info, name, "its changed entry has connected, and has replaced it");
    return on(report);
  }
  const bool had_failed =
      std::exchange(candidate.facts, std::move(report.facts)).failure.has_value();
  if (!candidate.facts.failure) return;
  auto& serving = registry_.servers().at(name);
  if (!had_failed || !serving.change_error)
    log(log_level::warning, name,
        "keeping its earlier entry, since the changed one " + candidate.facts.failure->message);
  serving.change_error = candidate.attribute(*candidate.facts.failure);
  announce(name, &serving);
}

void workspace_state::retry_failed_candidates() {
  for (const auto& [name, server] : registry_.servers())
    if (auto* candidate = registry_.candidate_for(name);
        candidate != nullptr && server.change_error)
      connect_candidate(*candidate);
}

}  // namespace troupe::actors
