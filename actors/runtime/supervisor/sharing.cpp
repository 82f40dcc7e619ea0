// Which workspace uses which copy of a server, and how long a copy outlasts its users.
//
// Copies with one key differ only in their roots. A client can be asked for those only after its
// handshake, which needs the server. Until then it borrows any copy, or starts one whose roots are
// undecided, and it makes no calls.

#include "config/policy/sharing.hpp"

#include "actors/runtime/supervisor/state.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::actors {

auto supervisor_state::sending_workspace() -> workspace_record& {
  const auto [place, is_new] = workspaces_.try_emplace(sender<caf::actor_addr>());
  if (is_new) monitor(place->second.handle = sender<workspace_actor>());
  return place->second;
}

void supervisor_state::on(acquire& wish) {
  if (shutdown_) return;
  auto& workspace = sending_workspace();
  auto* running = find_copy(wish.key, workspace.tenant);
  if (running == nullptr) {
    running = &children_[++last_child_];
    running->id = last_child_;
    running->key = wish.key;
    running->setup = {outside_, self(), credentials_, wish.spec, wish.rules};
    if (wish.inherited) {
      running->setup.inherited = *wish.inherited;
      running->setup.restarts = wish.inherited->restarts + 1;
    }
    by_key_.emplace(wish.key, running);
    start(*running);
  }
  workspace.slots[wish.slot] = running;
  // Nobody has followed the configuration for a copy without users.
  if (retune change{wish.slot, wish.rules};
      running->users.empty() && *running->setup.rules != *wish.rules)
    on(change);
  running->stop_at = never;
  running->known_as.emplace(wish.spec->project_dir, wish.spec->entry.name);
  if (workspace.tenant) claim(*running, *workspace.tenant);
  if (workspace.attendance > 0) offer_trial(*running);
  tell_status(*running, *running->users.emplace(workspace.handle, wish.slot).first);
  reschedule(*running);
}

void supervisor_state::on(release& notice) {
  leave(sending_workspace(), notice.slot, false);
}

void supervisor_state::on(enrol& wish) {
  auto& workspace = sending_workspace();
  workspace.tenant = wish.terms;
  enrolled answer;
  for (const auto& [slot, running] : workspace.slots) {
    if (find_copy(running->key, wish.terms) == running)
      claim(*running, wish.terms);
    else
      answer.misplaced.push_back(slot);
  }
  for (const auto slot : answer.misplaced) leave(workspace, slot, true);
  send(workspace.handle, std::move(answer));
}

/// The oldest that suits, and one whose roots are decided before one whose roots are not.
auto supervisor_state::find_copy(const std::string& key, const std::optional<tenancy>& tenant)
    -> child* {
  child* found = nullptr;
  for (auto [at, end] = by_key_.equal_range(key); at != end; ++at) {
    auto* running = at->second;
    if (tenant && !suits(*running, *tenant)) continue;
    if (found == nullptr || (found->roots.empty() && !running->roots.empty())) found = running;
  }
  return found;
}

bool supervisor_state::suits(const child& running, const tenancy& tenant) {
  if (running.setup.spec->client.roots != protocol::roots_source::asked || tenant.roots.empty())
    return true;
  const auto is_empty = [](const json_text& roots) { return configuration::same_roots(roots, {}); };
  if (!running.roots.empty())
    return configuration::same_roots(running.roots, tenant.roots) ||
           (tenant.is_command && is_empty(running.roots));
  return running.command_roots.empty() || is_empty(tenant.roots) ||
         configuration::same_roots(running.command_roots, tenant.roots);
}

void supervisor_state::claim(child& running, const tenancy& tenant) {
  if (!running.roots.empty() || running.setup.spec->client.roots != protocol::roots_source::asked)
    return;
  (tenant.is_command ? running.command_roots : running.roots) = tenant.roots;
  answer_roots(running);
}

void supervisor_state::answer_roots(child& running) {
  if (running.roots_questions.empty()) return;
  if (running.roots.empty()) running.roots = running.command_roots;
  if (running.roots.empty()) return;
  const auto answer = protocol::object_writer{}.raw("roots", running.roots.text()).finish();
  for (const auto& asked : std::exchange(running.roots_questions, {}))
    send(asked.asker, question_answered{asked.id, answer});
}

/// A copy whose entry was changed or removed stops at once; one whose client left waits for the
/// next, if there can be one.
void supervisor_state::leave(workspace_record& from, slot_id slot, bool may_linger) {
  const auto used = from.slots.extract(slot);
  if (used.empty()) return;
  auto& running = *used.mapped();
  running.users.erase({from.handle, slot});
  if (!running.users.empty()) return reschedule(running);
  const bool can_be_rejoined =
      from.tenant && (from.tenant->is_command ||
                      configuration::share_of(running.setup.spec->entry) != share_mode::session);
  if (!may_linger || !can_be_rejoined || running.status() == server_status::idle)
    return dismiss(running);
  running.stop_at = now() + running.setup.rules->linger;
  reschedule(running);
}

void supervisor_state::dismiss(child& running) {
  // The next copy may start hours later, after the user has switched accounts.
  if (running.status() != server_status::idle &&
      configuration::runs_commands(running.setup.spec->entry))
    send(credentials_, forget_credentials{});
  retire(running);
  fail_errands(running, {errc::cancelled, "was stopped"});
  auto at = by_key_.lower_bound(running.key);
  while (at->second != &running) ++at;
  by_key_.erase(at);
  timetable_.erase({running.due, running.id});
  children_.erase(children_.find(running.id));
}

void supervisor_state::on(survey& /*wish*/, promise<std::vector<server_copy>> duty) {
  std::vector<server_copy> copies;
  for (const auto& [id, running] : children_) {
    if (!running.last_report || running.status() == server_status::idle) continue;
    const auto& facts = running.last_report->facts;
    server_copy copy{id, running.setup.spec, running.known_as, {}, running.roots};
    copy.info = {.transport = copy.spec->entry.transport,
                 .status = facts.status,
                 .tool_count = facts.offer ? facts.offer->tools.size() : 0,
                 .protocol_version = facts.revision,
                 .error = facts.failure};
    for (const auto& who : running.users)
      if (const auto& tenant = workspaces_.at(who.first.address()).tenant)
        copy.clients.push_back(tenant->client);
    copies.push_back(std::move(copy));
  }
  duty.deliver(std::move(copies));
}

}  // namespace troupe::actors
