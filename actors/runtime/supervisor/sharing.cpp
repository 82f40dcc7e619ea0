// Which workspace uses which copy of a server, by the rules of `protocol/sharing/ownership.hpp`.
//
// Copies with one key differ in their owner, their roots, their credentials or the capabilities
// that they were told of. A workspace is bound to any that suits it, for its lists. Before its
// first read and its first write it asks for access, and may then be moved to another copy. Its
// slot stays the same.

#include "config/policy/sharing.hpp"

#include <algorithm>

#include "actors/runtime/supervisor/state.hpp"

namespace troupe::actors {

using protocol::access_level;
using protocol::placement_step;

namespace {

/// What a new copy offers until it runs.
server_facts as_cached(const server_facts& running) {
  auto offer = *running.offer;
  offer.cached = true;
  std::erase_if(offer.tools, [](const auto& tool) { return tool.gate != 0; });
  auto known = running.known_lists;
  const auto& resources = running.lists.at(static_cast<std::size_t>(list_kind::resources));
  if (resources) known.erase(list_kind::resources);
  return {.offer = std::make_shared<protocol::tool_offer>(std::move(offer)),
          .lists = running.lists,
          .known_lists = std::move(known),
          .is_modern = running.is_modern};
}

}  // namespace

auto supervisor_state::sending_workspace() -> workspace_record& {
  const auto [place, is_new] = workspaces_.try_emplace(sender<caf::actor_addr>());
  if (is_new) monitor(place->second.handle = sender<workspace_actor>());
  return place->second;
}

void supervisor_state::on(acquire& request) {
  if (shutdown_) return;
  auto& workspace = sending_workspace();
  workspace.client = request.client;
  stop_earlier_versions(request);
  auto& used = workspace.slots[request.slot] = {request};
  auto& running = find_or_start_copy(workspace, used, access_level::none);
  used.request.inherited.reset();
  used.request.earlier_writers.clear();
  bind({workspace.handle, request.slot}, running);
}

void supervisor_state::grant_access(const user& who, const server_command& command,
                                    bool store_was_asked) {
  const auto known = workspaces_.find(who.first.address());
  if (known == workspaces_.end() || !known->second.slots.contains(who.second)) return;
  if (command.access == access_level::write && unconfirmed_drains_ > 0 && !store_was_asked) {
    awaiting_drains_.emplace_back(who, command);
    return;
  }
  auto& workspace = known->second;
  auto& used = workspace.slots.at(who.second);
  workspace.client = command.client;
  if (step_for(*used.copy, command.client, command.access) == placement_step::move)
    move_to(who, find_or_start_copy(workspace, used, command.access));
  auto& running = *used.copy;
  if (step_for(running, command.client, command.access) == placement_step::claim)
    set_owner(running, command.client);
  used.access = std::max(used.access, command.access);
  running.last_used = now();
  if (command.access == access_level::write &&
      state_kind_of(running) == protocol::server_state_kind::stateful &&
      state_ends_with_connection(running.setup.spec->entry)) {
    if (!store_was_asked && must_ask_store(who, command)) return;
    carry_state_over(running, workspace, command);
  }
  tell(who, server_commands_done{0, {command.ticket}, std::string{}});
}

protocol::server_state_kind supervisor_state::state_kind_of(const child& running) {
  using kind = protocol::server_state_kind;
  const auto& entry = running.setup.spec->entry;
  const auto by_entry = configuration::state_kind_of(entry);
  return by_entry == kind::stateful && running.facts().is_modern && !entry.stateless
             ? kind::stateless
             : by_entry;
}

placement_step supervisor_state::step_for(const child& running, const client_identity& client,
                                          access_level wanted) {
  protocol::process_use use;
  if (running.owner) use.owner = running.owner->id;
  if (running.owner || wanted == access_level::none)
    return protocol::next_step(use, client.id, wanted, protocol::isolation::none);
  use.called_by_others = std::ranges::any_of(running.users, [&](const user& who) {
    const auto& other = workspace_of(who);
    return other.client.id != client.id && other.slots.at(who.second).access != access_level::none;
  });
  return protocol::next_step(
      use, client.id, wanted,
      protocol::isolation_of(configuration::share_of(running.setup.spec->entry),
                             state_kind_of(running), client.kind == client_kind::person));
}

/// Prefers the copy that the client owns, then one with its capabilities, then one whose roots are
/// decided, then the oldest. A command can do with any capabilities.
auto supervisor_state::find_copy(const workspace_record& workspace, const binding& used,
                                 access_level wanted) -> child* {
  const auto has_capabilities = [&](const child& running) {
    return running.setup.spec->client.relayed == used.request.spec->client.relayed;
  };
  const auto rank = [&](const child& running) {
    return std::tuple{running.owner.has_value(), has_capabilities(running), !running.roots.empty()};
  };
  const auto& credentials = used.request.credentials_digest;
  child* found = nullptr;
  for (auto [at, end] = by_key_.equal_range(used.request.key); at != end; ++at) {
    auto* running = at->second;
    if ((!credentials.empty() && !running->credentials_digest.empty() &&
         running->credentials_digest != credentials) ||
        !(has_capabilities(*running) || workspace.client.is_command()) ||
        !suits_roots(*running, workspace, used) ||
        step_for(*running, workspace.client, wanted) == placement_step::move)
      continue;
    if (found == nullptr || rank(*running) > rank(*found)) found = running;
  }
  return found;
}

auto supervisor_state::find_or_start_copy(const workspace_record& workspace, const binding& used,
                                          access_level wanted) -> child& {
  if (auto* found = find_copy(workspace, used, wanted)) return *found;
  const auto& request = used.request;
  auto& running = children_[++last_child_];
  running.id = last_child_;
  running.key = request.key;
  running.credentials_digest = request.credentials_digest;
  running.last_used = now();
  auto& setup = running.setup = {io_, self(), credentials_, request.spec, request.rules};
  if (request.inherited) {
    setup.inherited = *request.inherited;
    setup.restarts = request.inherited->restarts + 1;
  } else if (const auto& earlier = shared_lists_[request.key][request.spec->client.relayed.key()];
             earlier.offer) {
    setup.inherited = as_cached(earlier);
  }
  setup.copy = running.id;
  setup.inherited.writers.insert(request.earlier_writers.begin(), request.earlier_writers.end());
  setup.runs_commands_afresh = !workspace.is_host();
  for (auto [at, end] = by_key_.equal_range(request.key); at != end; ++at)
    setup.is_second_copy = setup.is_second_copy ||
                           at->second->status() == server_status::connected || at->second->owner;
  by_key_.emplace(request.key, &running);
  start(running);
  return running;
}

void supervisor_state::bind(const user& who, child& running) {
  auto& workspace = workspace_of(who);
  auto& used = workspace.slots.at(who.second);
  used.copy = &running;
  used.access = access_level::none;
  // A copy without users has missed any change of the settings.
  if (running.users.empty() && *running.setup.rules != *used.request.rules) {
    running.setup.rules = used.request.rules;
    send(running.server, update_settings{0, used.request.rules});
    send(running.scheduler, update_settings{0, used.request.rules});
  }
  stop_lingering(running);
  running.known_as.emplace(used.request.spec->project_dir, used.request.spec->entry.name);
  running.users.insert(who);
  decide_roots(running, workspace, used);
  if (workspace.client_count > 0) offer_trial(running);
  tell_status(running, who);
  reschedule(running);
}

void supervisor_state::move_to(const user& who, child& target) {
  auto& workspace = workspace_of(who);
  const auto& used = workspace.slots.at(who.second);
  auto& former = *used.copy;
  former.users.erase(who);
  // The workspace must stop routing to the former copy now, not when the new one first reports.
  if (!target.last_report) target.last_report = {0, target.server, target.setup.inherited};
  bind(who, target);
  if (used.is_started)
    send_command(target,
                 {.kind = workspace.is_host() ? server_command_kind::start
                                              : server_command_kind::start_if_uncached},
                 [](const result<std::string>&) {});
  stop_if_unused(former, workspace, release_reason::left);
}

void supervisor_state::move_away(const user& who) {
  const auto& workspace = workspace_of(who);
  move_to(who, find_or_start_copy(workspace, workspace.slots.at(who.second), access_level::none));
}

/// Moves the owner's other workspaces to the copy, and other clients away from it. The host may
/// stay until its first call, so that merely watching the status starts no spare copy.
void supervisor_state::set_owner(child& running, const client_identity& owner) {
  running.owner = owner;
  std::vector<user> owners_others;
  for (auto [at, end] = by_key_.equal_range(running.key); at != end; ++at) {
    if (at->second->owner) continue;
    for (const auto& who : at->second->users)
      if (const auto& workspace = workspace_of(who);
          workspace.client.id == owner.id &&
          find_copy(workspace, workspace.slots.at(who.second), access_level::none) == &running)
        owners_others.push_back(who);
  }
  for (const auto& who : owners_others) move_to(who, running);

  std::vector<user> other_clients;
  for (const auto& who : running.users) {
    const auto& workspace = workspace_of(who);
    const bool only_watches =
        workspace.is_host() && workspace.slots.at(who.second).access == access_level::none;
    if (workspace.client.id != owner.id && !only_watches) other_clients.push_back(who);
  }
  for (const auto& who : other_clients) move_away(who);
}

/// The server actor can take on an owner by itself, when a tool that was listed as read-only turns
/// out to write.
void supervisor_state::follow_owner(child& running) {
  const auto& reported = running.facts().owner;
  if (!reported || running.setup.spec->is_only_copy ||
      (running.owner && running.owner->id == *reported))
    return;
  const auto caller = std::ranges::find_if(
      running.users, [&](const user& who) { return workspace_of(who).client.id == *reported; });
  if (caller == running.users.end()) return stop_copy(running, true);
  set_owner(running, workspace_of(*caller).client);
}

/// A client whose own copy could not start goes back to the shared one, where it can still read.
void supervisor_state::give_up_second_copy(child& running) {
  if (running.is_draining || !running.owner || running.status() != server_status::failed ||
      !running.facts().revision.empty())
    return;
  const auto [first, end] = by_key_.equal_range(running.key);
  if (std::any_of(first, end, [](const auto& other) {
        return !other.second->owner && other.second->status() == server_status::connected;
      }))
    stop_copy(running, true);
}

void supervisor_state::on(list_instances& /*request*/, promise<std::vector<server_copy>> reply) {
  std::vector<server_copy> copies;
  for (const auto& [id, running] : children_) {
    if (running.status() == server_status::idle || running.is_draining) continue;
    const auto& facts = running.last_report->facts;
    server_copy copy{id, running.setup.spec, running.known_as, {}, running.roots};
    copy.info = {.transport = copy.spec->entry.transport,
                 .status = facts.status,
                 .tool_count = facts.offer ? facts.offer->tools.size() : 0,
                 .protocol_version = facts.revision,
                 .error = facts.failure};
    copy.owner = running.owner;
    copy.credentials_digest = running.credentials_digest;
    copy.process = facts.process;
    copy.connected_at = facts.connected_at;
    for (const auto& who : running.users) {
      const auto& workspace = workspace_of(who);
      if (workspace.tenant) copy.clients.push_back(workspace.tenant->client);
      if (workspace.slots.at(who.second).access != access_level::none)
        copy.callers.insert(workspace.client.id);
    }
    copies.push_back(std::move(copy));
  }
  reply.deliver(std::move(copies));
}

}  // namespace troupe::actors
