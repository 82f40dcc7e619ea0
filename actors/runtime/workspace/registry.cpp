#include "actors/runtime/workspace/registry.hpp"

#include <algorithm>
#include <utility>

#include "config/policy/effective_criteria.hpp"
#include "config/policy/sharing.hpp"
#include "config/policy/trust.hpp"
#include "protocol/lifecycle/error_context.hpp"
#include "protocol/text/text.hpp"
#include "protocol/tools/unknown.hpp"

namespace troupe::actors {

server_info registered_server::info() const {
  server_info out{entry.name, entry.transport, facts.status};
  if (removed) {
    out.status = server_status::removed;
  } else if (!entry.enabled) {
    out.status = server_status::disabled;
  } else if (slot == 0) {
    out.status = trusted ? server_status::failed : server_status::untrusted;
    out.error = refusal();
  } else {
    out.tool_count = facts.offer ? facts.offer->tools.size() : 0;
    out.tools_cached = facts.offer && facts.offer->cached;
    out.protocol_version = facts.revision;
    out.node = facts.node;
    out.may_be_installing = facts.may_be_installing;
    out.change_error = change_error;
    if (facts.failure) out.error = attribute(*facts.failure);
  }
  return out;
}

std::optional<error> registered_server::refusal() const {
  if (removed) return protocol::attribute({errc::server_removed, "was removed"}, entry.name, {});
  if (!entry.enabled) return attribute({errc::server_disabled, "is disabled"});
  if (!trusted && !distrust.empty()) return attribute({errc::untrusted, distrust});
  if (!trusted) {
    std::string why = "comes from the project and is not trusted";
    if (!entry.imported_from.empty())
      why += "; to see what it would run: troupe trust " +
             protocol::shell_word(protocol::escape_line(entry.name)) + " --import " +
             entry.imported_from;
    return attribute({errc::untrusted, why});
  }
  if (!entry.problem.empty()) return attribute({errc::config, entry.problem});
  return std::nullopt;
}

error registered_server::attribute(error failure) const {
  return protocol::attribute(std::move(failure), entry.name, entry.source);
}

void server_registry::configure(const std::vector<configuration::selected_server>& servers,
                                shared<config> whole, shared<settings> rules,
                                shared<string_map> environment, shared<disk_probe> disk) {
  const auto earlier = uses_candidates_ ? std::optional{inputs_} : std::nullopt;
  inputs_.configuration = std::move(whole);
  inputs_.rules = std::move(rules);
  inputs_.environment = std::move(environment);
  inputs_.disk = std::move(disk);
  inputs_.configured.clear();
  for (const auto& server : servers) inputs_.configured.emplace(server.entry.name, server);
  if (earlier) stage_changes(*earlier);
  reconcile_all();
}

void server_registry::follow(registry_inputs inputs) {
  inputs_ = std::move(inputs);
  reconcile_all();
}

void server_registry::reconcile_all() {
  changed_ = true;
  std::set<std::string> names;
  for (const auto& [name, known] : servers_) names.insert(name);
  for (const auto& [name, known] : inputs_.removals) names.insert(name);
  for (const auto& [name, known] : inputs_.configured) names.insert(name);
  for (const auto& [name, known] : inputs_.own) names.insert(name);
  for (const auto& name : names) reconcile(name);
}

void server_registry::withhold(std::vector<std::string> private_names) {
  inputs_.own_policy.private_names = std::move(private_names);
}

const configuration::launch_policy& server_registry::policy_of(const std::string& name) const {
  const auto found = inputs_.configured.find(name);
  return found == inputs_.configured.end() || inputs_.own.contains(name) ? inputs_.own_policy
                                                                         : found->second.policy;
}

void server_registry::put(server_config entry) {
  const auto name = entry.name;
  inputs_.own[name] = {std::move(entry)};
  inputs_.renewals.erase(name);
  changed_ = true;
  revive(name);
}

void server_registry::renew_entry(server_config entry,
                                  const std::function<void()>& before_release) {
  const auto name = entry.name;
  inputs_.renewals[name] = {configuration::content_hash(selected(name)->entry), std::move(entry)};
  changed_ = true;
  reconcile(name, before_release);
}

void server_registry::remove(const std::string& name, bool tombstone) {
  auto& removal =
      inputs_.removals[name] = {configuration::content_hash(selected(name)->entry), tombstone};
  if (!tombstone && inputs_.own.erase(name) != 0 && inputs_.configured.contains(name))
    removal.content = configuration::content_hash(inputs_.configured.at(name).entry);
  changed_ = true;
  reconcile(name);
}

void server_registry::revive(const std::string& name) {
  if (inputs_.removals.erase(name) != 0) changed_ = true;
  reconcile(name);
}

void server_registry::renew(registered_server& used) {
  if (used.slot == 0) return;
  release(used, true);
  acquire(used);
  owner_.on_changed(used.entry.name, &used);
}

void server_registry::disconnect(const std::string& name) {
  ++inputs_.disconnects[name];
  changed_ = true;
  reconcile(name);
}

void server_registry::note_reload() {
  ++inputs_.reloads;
  changed_ = true;
}

void server_registry::set_starts_servers(bool starts) {
  if (std::exchange(inputs_.starts_servers, starts) != starts) changed_ = true;
}

server_config server_registry::effective_entry(const registered_server& server) const {
  auto entry = server.entry;
  if (!entry.roots) entry.roots = inputs_.rules->roots;
  if (share_) entry.share = share_;
  return entry;
}

void server_registry::identify(registered_server& server, const server_config& as_configured,
                               const configuration::launch_policy& policy,
                               const disk_probe& disk) const {
  const auto criteria = configuration::effective_sharing_criteria(
      policy, effective_entry(server), inputs_.configuration->project_dir, *inputs_.environment);
  server.identity = criteria.digest();
  if (!criteria.project.empty()) server.identity += inputs_.disk->project;
  const auto probe = disk.entries.find(configuration::content_hash(as_configured));
  if (probe == disk.entries.end()) return;
  server.identity += probe->second.env_file + probe->second.cwd;
  server.default_roots = probe->second.default_roots;
}

const configuration::selected_server* server_registry::selected(const std::string& name) const {
  const auto& entries = inputs_.own.contains(name) ? inputs_.own : inputs_.configured;
  const auto found = entries.find(name);
  return found != entries.end() ? &found->second : nullptr;
}

void server_registry::reconcile(const std::string& name,
                                const std::function<void()>& before_release) {
  auto& removals = inputs_.removals;
  const auto* const wanted = selected(name);
  const bool exists = wanted != nullptr;
  const auto content = exists ? configuration::content_hash(wanted->entry) : std::string{};
  auto renewal = inputs_.renewals.find(name);
  if (renewal != inputs_.renewals.end() &&
      (renewal->second.content != content || !wanted->entry.enabled)) {
    inputs_.renewals.erase(renewal);
    renewal = inputs_.renewals.end();
  }
  // A removal is about one entry, so a different one brings the name back.
  auto removed = removals.find(name);
  if (removed != removals.end() && removed->second.content != content) {
    removals.erase(removed);
    removed = removals.end();
  }

  if (!exists || (removed != removals.end() && !removed->second.tombstone)) {
    if (const auto old = servers_.find(name); old != servers_.end()) {
      release(old->second, false);
      servers_.erase(old);
      owner_.on_changed(name, nullptr);
    }
    return;
  }

  registered_server next{renewal != inputs_.renewals.end() ? renewal->second.entry : wanted->entry,
                         wanted->trusted, removed != removals.end()};
  next.distrust = wanted->distrust;
  identify(next, wanted->entry, policy_of(name), *inputs_.disk);
  if (const auto count = inputs_.disconnects.find(name); count != inputs_.disconnects.end())
    next.disconnects = count->second;
  auto& current = servers_[name];
  const bool is_disconnected = current.disconnects != next.disconnects;
  if (current.slot != 0 && current.identity == next.identity && !is_disconnected &&
      !next.refusal()) {
    current.entry = std::move(next.entry);
  } else {
    next.stays_idle = current.slot != 0 && is_disconnected;
    if (before_release) before_release();
    release(current, !next.refusal() && !is_disconnected);
    current = std::move(next);
    if (!current.refusal()) acquire(current);
  }
  owner_.on_changed(name, &current);
}

void server_registry::acquire(registered_server& added) {
  auto& taken = copies_[added.identity];
  // Workspaces that list an entry once must agree on its key, so numbers are reused.
  added.copy = taken.contains(taken.size()) ? 0 : taken.size();
  while (!taken.insert(added.copy).second) ++added.copy;
  added.slot = ++last_slot_;
  by_slot_.emplace(added.slot, &added);
  owner_.on_acquired(added);
}

void server_registry::release(registered_server& used, bool is_replaced) {
  if (used.slot == 0) return;
  by_slot_.erase(used.slot);
  const auto taken = copies_.find(used.identity);
  taken->second.erase(used.copy);
  if (taken->second.empty()) copies_.erase(taken);
  owner_.on_released(used, is_replaced);
  used = {.entry = std::move(used.entry),
          .trusted = used.trusted,
          .removed = used.removed,
          .identity = std::move(used.identity),
          .disconnects = used.disconnects,
          .default_roots = std::move(used.default_roots),
          .credentials_digest = std::move(used.credentials_digest),
          .change_error = std::move(used.change_error)};
}

result<registered_server*> server_registry::find(const std::string& name) {
  if (const auto found = servers_.find(name); found != servers_.end()) return &found->second;
  std::vector<std::string> names;
  for (const auto& [known, other] : servers_) names.push_back(known);
  return protocol::unknown_server(name, names);
}

registered_server* server_registry::find(slot_id slot) {
  const auto found = by_slot_.find(slot);
  return found != by_slot_.end() ? found->second : nullptr;
}

}  // namespace troupe::actors
