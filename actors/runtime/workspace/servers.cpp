// Acquires servers and sends them commands, and turns their reports into routes and events.

#include <algorithm>

#include "actors/runtime/workspace/state.hpp"
#include "config/policy/sharing.hpp"
#include "config/policy/trust.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {
namespace {

/// Changes are found by comparing pointers, and a report from another process has only new ones.
void keep_unchanged_lists(const server_facts& known, server_facts& next) {
  if (known.offer && next.offer && known.offer->generation == next.offer->generation)
    next.offer = known.offer;
  for (std::size_t index = 0; index < next.lists.size(); ++index) {
    const auto& old = known.lists.at(index);
    if (auto& list = next.lists.at(index); old && list && old != list && *old == *list) list = old;
  }
}

/// A client that moves to another copy, or whose cached tools are confirmed, has nothing to reload.
bool offers_the_same(const shared<protocol::tool_offer>& one,
                     const shared<protocol::tool_offer>& other) {
  return one && other && one->tools == other->tools && one->instructions == other->instructions;
}

}  // namespace

protocol::client_id workspace_state::login_owner_of(const registered_server& server) const {
  return configuration::has_personal_logins(server.entry) ? setup_.identity.login_owner : 0;
}

shared<server_spec> workspace_state::spec_of(const registered_server& server) const {
  server_spec spec{registry_.effective_entry(server), config_->project_dir, environment_,
                   setup_.client};
  spec.entry.source.clear();
  spec.policy = registry_.policy_of(server);
  spec.command_dir = configuration::command_dir_of(server.entry, config_->project_dir);
  spec.is_only_copy = setup_.io->cluster != nullptr;
  spec.needs_launch_hook = static_cast<bool>(setup_.io->on_launch);
  spec.has_renewable_entry = setup_.io->renews_entries;
  if (setup_.tenant) share(spec);
  if (takes_client_roots(server)) {
    spec.client.roots = protocol::roots_source::listed;
    spec.client.root_list = client_roots_;
  }
  spec.client.relayed = capabilities_for(server);
  if (spec.entry.roots) spec.client.roots = protocol::roots_source::fixed;
  // Copies that run side by side with different tokens must not see each other's tools or log.
  auto content = setup_.tenant ? server.identity : configuration::content_hash(server.entry);
  spec.login_owner = login_owner_of(server);
  if (spec.login_owner != 0) content += std::to_string(spec.login_owner);
  if (server.entry.transport != transport_kind::in_process)
    spec.cache_key = protocol::sha256_hex(content + server.entry.name + '\0' +
                                          config_->project_dir + spec.client.relayed.key());
  return std::make_shared<server_spec>(std::move(spec));
}

void workspace_state::on_acquired(registered_server& added) {
  auto writers = earlier_writers_.extract(added.entry.name);
  send(setup_.supervisor, acquire{.slot = added.slot,
                                  .key = key_of(added),
                                  .spec = spec_of(added),
                                  .rules = rules_,
                                  .client = identity(),
                                  .earlier_writers = writers ? std::move(writers.mapped())
                                                             : std::set<protocol::client_id>{},
                                  .credentials_digest = added.credentials_digest,
                                  .default_roots = added.default_roots,
                                  .is_candidate = added.is_candidate});
  if (added.is_candidate) return connect_candidate(added);
  if (supervisor_lost_) report_loss(added);
  if (!std::exchange(added.stays_idle, false) && registry_.inputs().starts_servers) start(added);
}

/// A host and a command start their servers. Any other client starts only those that it needs.
void workspace_state::start(registered_server& server) {
  if (std::exchange(load_ended_, {})) load_began_ = now();
  const bool is_eager = setup_.identity.kind == client_kind::host || setup_.identity.is_command();
  send_command(
      server,
      {.kind = is_eager ? server_command_kind::start : server_command_kind::start_if_uncached},
      [](registered_server*, const result<std::string>&) {});
}

void workspace_state::on_released(const registered_server& gone, bool is_replaced) {
  send(setup_.supervisor, release{gone.slot, is_replaced});
  if (setup_.io->cluster && !gone.facts.writers.empty())
    earlier_writers_[gone.entry.name] = gone.facts.writers;
  send(setup_.host, question_withdrawn{gone.slot});
  if (!gone.is_candidate) published_[gone.entry.name].server = nullptr;
  for (auto at = pending_commands_.lower_bound({gone.slot, 0});
       at != pending_commands_.end() && at->first.first == gone.slot;
       at = pending_commands_.erase(at))
    at->second.done(nullptr, gone.attribute({errc::cancelled, "was stopped"}));
}

void workspace_state::send_command(registered_server& server, server_command command,
                                   server_command_handler done) {
  if (hold_for_check(server, command, done)) return;
  command.slot = server.slot;
  // In a cluster, a restart counts for the member that has asked for it.
  if (!setup_.io->cluster) command.client = identity();
  command.ticket = ++last_ticket_;
  if (command.is_start()) ++server.starts_pending;
  if (command.kind == server_command_kind::connect) ++server.connects_pending;
  pending_commands_.emplace(
      std::pair{command.slot, command.ticket},
      pending_server_command{command.is_start() ? server_command_kind::start : command.kind,
                             std::move(done)});
  if (supervisor_lost_)
    send(self(), server_commands_done{command.slot, {command.ticket}, *supervisor_lost_});
  send(setup_.supervisor, std::move(command));
}

void workspace_state::on(server_commands_done& done) {
  auto* server = registry_.find(done.slot);
  for (const auto ticket : done.tickets) {
    const auto open = pending_commands_.extract({done.slot, ticket});
    if (open.empty() || server == nullptr) continue;
    if (open.mapped().kind == server_command_kind::start) --server->starts_pending;
    if (open.mapped().kind == server_command_kind::connect) --server->connects_pending;
    open.mapped().done(server,
                       done.outcome ? done.outcome : server->attribute(done.outcome.error()));
  }
}

void workspace_state::on(server_report& report) {
  auto* server = registry_.find(report.slot);
  if (server == nullptr) return;
  if (server->is_candidate) return on_candidate_report(*server, report);
  if (report.server == published_[server->entry.name].server)
    keep_unchanged_lists(server->facts, report.facts);
  // A copy that was launched before this client came may have outdated credentials.
  if (!server->reported && is_shared() && !report.facts.credentials_digest.empty() &&
      server->credentials_digest.empty())
    server->credentials_check = registered_server::check::due;
  if (setup_.tenant && setup_.tenant->is_command()) reveal_earlier_tools(*server, report.facts);
  server->facts = std::move(report.facts);
  server->reported = true;
  if (stored_writers_) store_writers_of(*server);
  published_[server->entry.name].server = std::move(report.server);
  on_changed(server->entry.name, server);
  // A server that was given up on is no reason to hold a change back.
  if (const auto status = server->facts.status; status == server_status::failed ||
                                                status == server_status::suspended ||
                                                status == server_status::needs_auth)
    registry_.apply_change(std::string{server->entry.name});
}

void workspace_state::on_changed(const std::string& name, const registered_server* now) {
  announce(name, now);
  if (!held_commands_.empty()) resume_held(name);
}

void workspace_state::announce(const std::string& name, const registered_server* now) {
  auto& told = published_[name];
  announce_lists(name, now != nullptr ? now->facts : server_facts{}, told);
  if (now == nullptr) {
    changes_.routes[name] = std::nullopt;
    if (told.status != server_status::removed)
      pending_events_.events.emplace_back(
          server_info{name, told.transport, server_status::removed});
    pending_events_.forgotten.push_back(name);
    published_.erase(name);
    return;
  }

  std::erase(pending_events_.forgotten, name);
  auto info = now->info();
  // Calls wait for a server that is on its way to another node.
  const bool actorless =
      now->reported && !told.server &&
      (info.status == server_status::failed || info.status == server_status::suspended);
  changes_.routes[name] =
      route{now->slot,         told.server,         actorless ? info.error : now->refusal(),
            now->entry.source, now->entry.deferred, now->facts.offer,
            now->facts.node};
  if (!told.info || *told.info != info) told.info = std::make_shared<server_info>(info);
  changes_.routes[name]->info = told.info;
  changes_.routes[name]->has_personal_logins = configuration::has_personal_logins(now->entry);
  changes_.routes[name]->required = now->entry.required && now->entry.enabled && !now->removed;
  // A replacement is idle only until it hears that it should start.
  if (info.status == server_status::idle && now->starts_pending > 0) return;
  told.transport = info.transport;
  if (std::exchange(told.status, info.status) != info.status)
    pending_events_.events.emplace_back(std::move(info));
}

void workspace_state::announce_lists(const std::string& name, const server_facts& facts,
                                     published_state& told) {
  if (const auto before = std::exchange(told.offer, facts.offer);
      before != facts.offer && !(is_shared() && offers_the_same(before, facts.offer)))
    pending_events_.events.emplace_back(list_change{name, list_kind::tools});
  for (std::size_t index = 0; index < facts.lists.size(); ++index) {
    const auto& list = facts.lists.at(index);
    const auto before = std::exchange(told.lists.at(index), list);
    if (before == list || (is_shared() && before && list && *before == *list)) continue;
    const auto kind = static_cast<list_kind>(index);
    pending_events_.events.emplace_back(list_change{name, kind});
    if (kind == list_kind::prompts)
      pending_events_.events.emplace_back(prompts_changed{name, facts.lists.at(index)});
  }
}

void workspace_state::on(server_events& batch) {
  const auto* server = registry_.find(batch.slot);
  if (server == nullptr) batch.events.clear();
  for (auto& happened : batch.events)
    std::visit(
        [&](auto& content) {
          if constexpr (requires { content.server; }) content.server = server->entry.name;
        },
        happened);
  for (auto& happened : batch.events)
    if (auto* refused = std::get_if<subscription_failure>(&happened))
      refused->failure = server->attribute(std::move(refused->failure));
  if (setup_.parent) {
    publish records;
    std::ranges::copy_if(batch.events, std::back_inserter(records.events), [](const event& each) {
      return std::holds_alternative<log_record>(each);
    });
    if (!records.events.empty()) send(setup_.parent_events, std::move(records));
  }
  send(setup_.catalog, publish{std::move(batch.events), std::move(batch.credit)});
}

void workspace_state::on(question_asked& asked) {
  const auto* server = registry_.find(asked.slot);
  if (server == nullptr) return;
  asked.content.server = server->entry.name;
  send(setup_.host, std::move(asked));
}

void workspace_state::on(question_withdrawn& withdrawn) {
  send(setup_.host, withdrawn);
}

void workspace_state::log(log_level level, const std::string& server, std::string_view message) {
  pending_events_.events.emplace_back(log_record{level, server, protocol::escape_line(message)});
}

void workspace_state::send_changes() {
  if (!changes_.routes.empty()) send(setup_.catalog, std::exchange(changes_, {}));
  if (!pending_events_.events.empty() || !pending_events_.forgotten.empty())
    send(setup_.catalog, std::exchange(pending_events_, {}));
}

void workspace_state::after_flush(std::function<void()> then, bool await_callbacks) {
  send_changes();
  flushes_.emplace(++last_ticket_, std::move(then));
  send(setup_.catalog, flush{self(), last_ticket_, await_callbacks});
}

void workspace_state::answer_after_flush(reply_to<void> reply, result<void> outcome) {
  after_flush([reply, outcome = std::move(outcome)] { reply->deliver(outcome); });
}

void workspace_state::on(flushed& done) {
  if (const auto waiting = flushes_.extract(done.ticket)) waiting.mapped()();
}

}  // namespace troupe::actors
