// Starts, restarts and stops the server actors, and routes messages between them and the
// workspaces.

#include <algorithm>

#include "actors/runtime/supervisor/state.hpp"
#include "protocol/lifecycle/error_context.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {

supervisor_actor spawn_supervisor(caf::actor_system& system, shared<io_services> io,
                                  credentials_actor credentials) {
  return spawn_actor<supervisor_state>(system, std::move(io), std::move(credentials));
}

supervisor_state::~supervisor_state() {
  for (auto& [id, running] : children_) send(running.server, stop{});
}

void supervisor_state::on(update_settings& change) {
  auto* running = used_by_sender(change.slot);
  if (running == nullptr) return;
  sending_workspace().slots.at(change.slot).request.rules = running->setup.rules = change.rules;
  reschedule(*running);
  send(running->server, change);
  send(running->scheduler, change);
}

void supervisor_state::on(server_command& command) {
  auto* running = used_by_sender(command.slot);
  if (running == nullptr) return;
  auto& workspace = sending_workspace();
  const user who{workspace.handle, command.slot};
  if (command.kind == server_command_kind::use) return grant_access(who, command, false);
  if (command.is_start()) workspace.slots.at(command.slot).is_started = true;
  // A CLI command retries a failed server, just as it would start it afresh without a daemon.
  if (workspace.tenant && workspace.tenant->is_command() && command.is_start() &&
      running->status() == server_status::failed)
    offer_trial(*running);
  if (command.kind == server_command_kind::connect &&
      (command.demand == protocol::connect_reason::reconnect ||
       command.demand == protocol::connect_reason::fresh)) {
    on_restart_requested(*running, command.client.id);
    if (workspace.is_host()) reconnect_others(*running, command);
  }
  send_command(*running, command,
               [this, who, ticket = command.ticket](const result<std::string>& outcome) {
                 tell(who, server_commands_done{0, {ticket}, outcome});
               });
}

/// A host's `reconnect` also reaches the copies that its clients have to themselves.
void supervisor_state::reconnect_others(const child& running, const server_command& command) {
  for (auto [at, end] = by_key_.equal_range(running.key); at != end; ++at)
    if (at->second != &running && at->second->status() != server_status::idle)
      send_command(*at->second, command, [](const result<std::string>&) {});
}

void supervisor_state::on(control_copy& order, promise<std::string> reply) {
  const auto found = children_.find(order.copy);
  if (found == children_.end() || found->second.is_draining)
    return reply.deliver(error{errc::server_removed, "has stopped"});
  if (order.what == control_copy::action::stop) {
    stop_copy(found->second, false);
    return reply.deliver(std::string{});
  }
  const bool reconnects = order.what == control_copy::action::reconnect;
  for (const auto& [client, who] : found->second.writers)
    if (reconnects && who.client.is_command()) on_restart_requested(found->second, client);
  send_command(found->second,
               {0, 0, reconnects ? server_command_kind::connect : server_command_kind::read_log,
                protocol::connect_reason::reconnect},
               [reply = std::make_shared<promise<std::string>>(std::move(reply))](
                   const result<std::string>& outcome) { reply->deliver(outcome); });
}

void supervisor_state::on(describe_copy& request, promise<server_report> reply) {
  const auto found = children_.find(request.copy);
  if (found == children_.end() || found->second.is_draining || !found->second.last_report)
    return reply.deliver(error{errc::server_removed, "has stopped"});
  reply.deliver(*found->second.last_report);
}

void supervisor_state::send_command(child& running, server_command command,
                                    server_command_handler done) {
  running.pending_commands[command.ticket = ++last_ticket_] = std::move(done);
  const bool connects = command.kind == server_command_kind::connect;
  if (!running.server && connects && command.demand != protocol::connect_reason::connection)
    start(running);
  if (!running.server)
    fail_commands(running, running.setup.inherited.failure.value_or(error{}));
  else if (connects)
    send(running.scheduler, connection_wanted{command.demand, command.ticket});
  else
    send(running.server, std::move(command));
}

void supervisor_state::on(plan::ask_permit& request) {
  auto* running = sending_child();
  if (running == nullptr) return;
  const auto& rules = running->setup.rules->reconnect;
  if (request.reset_breaker) running->breaker = {};
  auto refusal =
      request.new_reconnect ? running->breaker.count_reconnect(now(), rules) : std::nullopt;
  if (!refusal) refusal = running->breaker.count_spawn(now(), rules);
  send(running->scheduler, permit{request.attempt, std::move(refusal)});
}

void supervisor_state::on(server_report& report) {
  if (auto* running = sending_child()) publish_report(*running, std::move(report));
}

void supervisor_state::on(server_commands_done& done) {
  auto* running = sending_child();
  if (running == nullptr) return;
  for (const auto ticket : done.tickets)
    if (const auto open = running->pending_commands.extract(ticket)) open.mapped()(done.outcome);
}

void supervisor_state::on(server_events& batch) {
  auto* running = sending_child();
  if (running == nullptr) return;
  // Child workspaces write to their host's log, so only one of them gets each log record.
  bool is_logged = std::ranges::any_of(
      running->users, [this](const user& who) { return workspace_of(who).is_host(); });
  for (const auto& who : running->users) {
    auto& workspace = workspace_of(who);
    auto events = batch.events;
    if (workspace.is_child() && std::exchange(is_logged, true))
      std::erase_if(events,
                    [](const event& each) { return std::holds_alternative<log_record>(each); });
    flow_credit lent;
    // Only one workspace gets the credit. A CLI command never does, because its process may be
    // suspended and would then stall the server for everybody.
    if (batch.credit.server && !(workspace.tenant && workspace.tenant->is_command())) {
      lent = {batch.credit.server, 0, 0, self(), ++last_ticket_};
      workspace.open_credits.emplace(last_ticket_, std::exchange(batch.credit, {}));
    }
    tell(who, server_events{0, std::move(events), std::move(lent)});
  }
  send(batch.credit.server, batch.credit);
}

void supervisor_state::on(flow_credit& returned) {
  for (auto& [address, workspace] : workspaces_)
    if (const auto credit = workspace.open_credits.extract(returned.credit_id))
      return send(credit.mapped().server, credit.mapped());
}

void supervisor_state::on(question_asked& asked) {
  auto* running = sending_child();
  if (running == nullptr) return;
  if (asked.method == "roots/list") {
    running->roots_questions.push_back(std::move(asked));
    return answer_roots(*running);
  }
  // Among the daemon's clients, only commands make calls of their own.
  std::vector<user> candidates;
  for (const auto& who : running->users) {
    const auto& workspace = workspace_of(who);
    // The host and its child workspaces share the host's handlers, so any of them will do.
    if (!workspace.tenant) return tell(who, std::move(asked));
    if (!asked.in_own_call || workspace.tenant->is_command()) candidates.push_back(who);
  }
  if (candidates.size() == 1) return tell(candidates.front(), std::move(asked));
  send(asked.asker,
       question_answered{asked.id, error{errc::denied, "it is not known which client to ask"}});
}

void supervisor_state::on(question_withdrawn& withdrawn) {
  auto* running = sending_child();
  if (running == nullptr) return;
  std::erase_if(running->roots_questions,
                [&](const question_asked& held) { return held.id == withdrawn.id; });
  for (const auto& who : running->users) tell(who, withdrawn);
}

void supervisor_state::on(shut_down& /*order*/, promise<void> done) {
  for (auto& [id, running] : children_) {
    stop_actors(running);
    // The writers are saved again, since the store may have been locked or full at their first
    // write.
    for (const auto& [client, who] : running.writers)
      record_state(who, who.is_listed ? running.id : 0, who.is_listed ? running.id : 0);
  }
  for (auto& [address, workspace] : workspaces_) workspace.slots.clear();
  children_.clear();
  by_key_.clear();
  timers_.clear();
  lingering_.clear();
  awaiting_drains_.clear();
  shutdown_.emplace(std::move(done));
}

void supervisor_state::on_down(const caf::actor_addr& who, const std::string& fault) {
  if (const auto left = workspaces_.find(who); left != workspaces_.end()) {
    auto& workspace = left->second;
    for (const auto& [number, credit] : workspace.open_credits) send(credit.server, credit);
    while (!workspace.slots.empty())
      leave(workspace, workspace.slots.begin()->first, release_reason::left);
    expire_records_of(workspace);
    workspaces_.erase(left);
    return;
  }
  --live_actors_;
  const auto found = by_actor_.find(who);
  if (found == by_actor_.end()) return;
  if (found->second->is_draining)
    remove(*found->second);
  else if (!fault.empty())
    restart(*found->second, fault, who != found->second->server.address());
}

void supervisor_state::after_message() {
  if (!shutdown_ || live_actors_ > 0) return;
  shutdown_->deliver({});
  quit();
}

time_point supervisor_state::deadline() const {
  return timers_.empty() ? never : timers_.begin()->first;
}

void supervisor_state::on_deadline() {
  const std::vector due(timers_.begin(), timers_.upper_bound({now(), UINT64_MAX}));
  for (const auto& [when, id] : due) {
    auto& running = children_.at(id);
    if (running.stop_at <= now())
      stop_copy(running, true);
    else
      offer_trial(running);
  }
}

/// Must follow every change to `stop_at`, or to what `next_trial` reads.
void supervisor_state::reschedule(child& running) {
  if (running.is_draining) return;
  timers_.erase({running.due, running.id});
  running.due = std::min(running.stop_at, next_trial(running));
  if (running.due != never) timers_.emplace(running.due, running.id);
}

void supervisor_state::start(child& running) {
  running.server = spawn_server(system(), running.setup);
  running.scheduler = spawn_scheduler(system(), self(), running.server, running.setup.rules);
  monitor(running.server);
  monitor(running.scheduler);
  live_actors_ += 2;
  by_actor_[running.server.address()] = by_actor_[running.scheduler.address()] = &running;
}

/// The reconnect scheduler ends by itself when its server actor does.
void supervisor_state::stop_actors(child& running) {
  if (!running.server) return;
  running.roots_questions.clear();
  by_actor_.erase(running.server.address());
  by_actor_.erase(std::exchange(running.scheduler, {}).address());
  send(std::exchange(running.server, {}), stop{});
}

void supervisor_state::restart(child& running, const std::string& fault, bool server_lives) {
  stop_actors(running);
  const error cause{errc::connection_lost, "its actor failed: " + protocol::escape_line(fault)};
  fail_commands(running, cause);
  for (const auto& who : running.users) tell(who, question_withdrawn{});
  auto& facts = running.setup.inherited;
  if (running.last_report) facts = running.last_report->facts;
  facts.owner.reset();
  const auto is_held_here = [&](const std::string& key) {
    const auto known = states_.find(key);
    return known != states_.end() && known->second.copy == running.id;
  };
  // A server actor that is still alive can take a write before it stops, and its reports no longer
  // count. One that has failed may not have read a `state_was_lost` in its mailbox.
  for (const auto& [client, who] : running.writers)
    if (server_lives || std::ranges::any_of(who.state_keys, is_held_here))
      facts.writers.insert(client);
  ++running.setup.restarts;

  const auto refusal = running.breaker.count_reconnect(now(), running.setup.rules->reconnect);
  if (refusal) {
    facts.status = server_status::suspended;
    facts.failure = protocol::suspension(*refusal, cause);
  }
  // It stays without actors until a manual reconnect or a trial.
  if (facts.status == server_status::suspended) return publish_report(running, {0, {}, facts});
  const bool was_idle = running.last_report && facts.status == server_status::idle;
  if (!was_idle) {
    facts.status = server_status::reconnecting;
    facts.failure = cause;
  }
  start(running);
  if (!was_idle) send(running.scheduler, connection_wanted{protocol::connect_reason::restart});
}

void supervisor_state::publish_report(child& running, server_report report) {
  if (running.status() != report.facts.status) running.given_up_at = now();
  running.last_report = std::move(report);
  const auto& facts = running.facts();
  follow_writers(running);
  if (running.is_draining) return;
  if (!facts.credentials_digest.empty()) running.credentials_digest = facts.credentials_digest;
  if (facts.offer && !facts.owner) {
    auto& shared = shared_lists_[running.key][running.setup.spec->client.relayed.key()];
    if (!running.owner || !shared.offer) shared = facts;
  }
  reschedule(running);
  for (const auto& who : running.users) tell_status(running, who);
  follow_owner(running);
  give_up_second_copy(running);
}

void supervisor_state::fail_commands(child& running, const error& cause) {
  for (const auto& [ticket, done] : std::exchange(running.pending_commands, {})) done(cause);
}

/// Returns null for an actor that was told to stop, whose messages no longer count.
auto supervisor_state::sending_child() -> child* {
  const auto found = by_actor_.find(sender<caf::actor_addr>());
  return found != by_actor_.end() ? found->second : nullptr;
}

auto supervisor_state::used_by_sender(slot_id slot) -> child* {
  const auto& slots = sending_workspace().slots;
  const auto found = slots.find(slot);
  return found != slots.end() ? found->second.copy : nullptr;
}

}  // namespace troupe::actors
