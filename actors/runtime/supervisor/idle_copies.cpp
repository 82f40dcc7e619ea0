// How long a copy of a server outlasts its users.

#include <algorithm>

#include "actors/runtime/supervisor/state.hpp"

namespace troupe::actors {

void supervisor_state::on(release& notice) {
  if (notice.keeps_entry) return leave(sending_workspace(), notice.slot, release_reason::left);
  leave(sending_workspace(), notice.slot,
        notice.is_replaced ? release_reason::replaced : release_reason::removed);
}

void supervisor_state::leave(workspace_record& from, slot_id slot, release_reason why) {
  const auto used = from.slots.extract(slot);
  if (used.empty()) return;
  auto& running = *used.mapped().copy;
  running.users.erase({from.handle, slot});
  if (used.mapped().access != protocol::access_level::none) running.last_used = now();
  const auto key = running.key;
  stop_if_unused(running, from, why);
  // The host's entry has changed, so the idle copies of its people and chats are outdated too.
  if (why != release_reason::left && from.is_host())
    stop_idle_copies([&](const child& idle) { return idle.key == key; });
}

void supervisor_state::stop_idle_copies(const std::function<bool(const child&)>& is_outdated) {
  for (const auto id : std::set{lingering_})
    if (lingering_.contains(id) && is_outdated(children_.at(id))) stop_copy(children_.at(id), true);
}

/// Stops the idle copies of an entry that has changed since. A relay's entry may be another server
/// with the same name, so it stops no copy that holds state.
void supervisor_state::stop_earlier_versions(const acquire& request) {
  if (lingering_.empty() || request.is_candidate) return;
  const std::set name{std::pair{request.spec->project_dir, request.spec->entry.name}};
  stop_idle_copies([&](const child& idle) {
    return idle.known_as == name && idle.key != request.key &&
           idle.setup.spec->entry != request.spec->entry &&
           (request.client.is_command() || idle.facts().writers.empty());
  });
}

/// Stops the idle copies of entries that are gone. Only entries of Troupe's own files count, since
/// this command may not import the hosts that another one did.
void supervisor_state::on(entries_reloaded& message) {
  stop_idle_copies([&](const child& idle) {
    const auto& [project, name] = *idle.known_as.begin();
    return idle.known_as.size() == 1 && project == message.project &&
           !message.names.contains(name) && idle.setup.spec->entry.syntax == value_syntax::troupe;
  });
}

/// A copy whose entry was changed or removed stops. One whose client left waits for the next, if
/// there can be one.
void supervisor_state::stop_if_unused(child& running, const workspace_record& last_user,
                                      release_reason why) {
  if (running.is_draining) return;
  const bool is_needed = std::ranges::any_of(running.users, [&](const user& who) {
    return !running.owner || workspace_of(who).client.id == running.owner->id;
  });
  if (is_needed || (running.stop_at != never && !running.users.empty())) return reschedule(running);
  const bool can_be_rejoined = running.owner ? running.owner->can_return() : !last_user.is_host();
  const bool is_instance =
      last_user.tenant && running.setup.spec->entry.transport == transport_kind::in_process;
  if (why != release_reason::left || !can_be_rejoined || is_instance ||
      (running.status() == server_status::idle && !running.owner))
    return stop_copy(running, why != release_reason::removed);

  const auto& rules = *running.setup.rules;
  const bool holds_state = running.owner && !running.facts().writers.empty();
  running.stop_at = now() + (holds_state ? state_linger_of(rules) : rules.linger);
  reschedule(running);
  lingering_.insert(running.id);
  if (lingering_.size() <= rules.limits.idle_copies) return;
  const auto longest_idle = std::ranges::min(lingering_, {}, [this](std::uint64_t id) {
    const auto& idle = children_.at(id);
    return std::pair{!idle.facts().writers.empty(), idle.last_used};
  });
  stop_copy(children_.at(longest_idle), true);
}

void supervisor_state::stop_lingering(child& running) {
  running.stop_at = never;
  lingering_.erase(running.id);
}

void supervisor_state::stop_copy(child& running, bool lets_calls_finish) {
  running.is_draining = true;
  stop_lingering(running);
  timers_.erase({std::exchange(running.due, never), running.id});
  auto at = by_key_.lower_bound(running.key);
  while (at->second != &running) ++at;
  by_key_.erase(at);
  while (!running.users.empty()) move_away(user{*running.users.begin()});
  if (!by_key_.contains(running.key)) shared_lists_.erase(running.key);
  if (!running.server) return remove(running);

  // Its last report may name a writer, whom the next copy must know before it takes a write. This
  // command ends with the server's answer to `drain_server`, or with the server.
  ++unconfirmed_drains_;
  running.pending_commands[++last_ticket_] = [this](const result<std::string>&) {
    if (--unconfirmed_drains_ > 0) return;
    for (auto& [who, command] : std::exchange(awaiting_drains_, {}))
      grant_access(who, command, false);
  };
  if (lets_calls_finish)
    send(running.server, drain_server{last_ticket_});
  else
    send(running.server, stop{});
}

void supervisor_state::remove(child& running) {
  stop_actors(running);
  for (const auto& [client, who] : running.writers)
    if (!who.is_listed) record_state(who, 0, 0);
  fail_commands(running, {errc::cancelled, "was stopped"});
  children_.erase(children_.find(running.id));
}

}  // namespace troupe::actors
