// The supervisor's servers: their start, restart and end, and the way of their messages.

#include "actors/runtime/supervisor/state.hpp"
#include "protocol/lifecycle/blame.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {

supervisor_actor spawn_supervisor(caf::actor_system& system, shared<services> outside,
                                  credentials_actor credentials) {
  return spawn_actor<supervisor_state>(system, std::move(outside), std::move(credentials));
}

supervisor_state::~supervisor_state() {
  for (auto& [id, running] : children_) send(running.server, stop{});
}

void supervisor_state::on(retune& change) {
  auto* running = used_by_sender(change.slot);
  if (running == nullptr) return;
  running->setup.rules = change.rules;
  reschedule(*running);
  send(running->server, change);
  send(running->scheduler, change);
}

void supervisor_state::on(errand& task) {
  auto* running = used_by_sender(task.slot);
  if (running == nullptr) return;
  // As without a daemon, a command that starts the servers finds out whether a fault is mended.
  if (const auto& tenant = sending_workspace().tenant; tenant && tenant->is_command &&
                                                       task.kind == errand_kind::start &&
                                                       running->status() == server_status::failed)
    offer_trial(*running);
  run_errand(*running, task,
             [this, who = user{sender<workspace_actor>(), task.slot},
              ticket = task.ticket](const result<std::string>& outcome) {
               tell(who, errands_done{0, {ticket}, outcome});
             });
}

void supervisor_state::on(steer& order, promise<std::string> duty) {
  const auto found = children_.find(order.copy);
  if (found == children_.end()) return duty.deliver(error{errc::server_removed, "has stopped"});
  run_errand(found->second,
             {0, 0, order.reconnect ? errand_kind::connect : errand_kind::read_log,
              protocol::demand::reconnect},
             [reply = std::make_shared<promise<std::string>>(std::move(duty))](
                 const result<std::string>& outcome) { reply->deliver(outcome); });
}

void supervisor_state::run_errand(child& running, errand task, errand_sink done) {
  running.errands[task.ticket = ++last_ticket_] = std::move(done);
  const bool connects = task.kind == errand_kind::connect;
  if (!running.server && connects && task.demand != protocol::demand::connection) start(running);
  if (!running.server)
    fail_errands(running, running.setup.inherited.failure.value_or(error{}));
  else if (connects)
    send(running.scheduler, connection_wanted{task.demand, task.ticket});
  else
    send(running.server, std::move(task));
}

void supervisor_state::on(plan::ask_permit& wish) {
  auto* running = sending_child();
  if (running == nullptr) return;
  const auto& rules = running->setup.rules->reconnect;
  if (wish.reset_breaker) running->breaker = {};
  auto refusal = wish.new_reconnect ? running->breaker.count_reconnect(now(), rules) : std::nullopt;
  if (!refusal) refusal = running->breaker.count_spawn(now(), rules);
  send(running->scheduler, permit{wish.attempt, std::move(refusal)});
}

void supervisor_state::on(server_report& report) {
  if (auto* running = sending_child()) publish_report(*running, std::move(report));
}

void supervisor_state::on(errands_done& done) {
  auto* running = sending_child();
  if (running == nullptr) return;
  for (const auto ticket : done.tickets)
    if (const auto open = running->errands.extract(ticket)) open.mapped()(done.outcome);
}

void supervisor_state::on(notices& batch) {
  auto* running = sending_child();
  if (running == nullptr) return;
  for (const auto& who : running->users) {
    auto& workspace = workspaces_.at(who.first.address());
    receipt lent;
    // Only one copy carries the credit, and not to a command, whose process may be stopped.
    if (batch.credit.server && !(workspace.tenant && workspace.tenant->is_command)) {
      lent = {batch.credit.server, 0, 0, self(), ++last_ticket_};
      workspace.loans.emplace(last_ticket_, std::exchange(batch.credit, {}));
    }
    tell(who, notices{0, batch.events, std::move(lent)});
  }
  send(batch.credit.server, batch.credit);
}

void supervisor_state::on(receipt& returned) {
  for (auto& [address, workspace] : workspaces_)
    if (const auto loan = workspace.loans.extract(returned.loan))
      return send(loan.mapped().server, loan.mapped());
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
  for (const auto& who : running->users)
    if (const auto& tenant = workspaces_.at(who.first.address()).tenant;
        !asked.in_own_call || !tenant || tenant->is_command)
      candidates.push_back(who);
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
  for (auto& [id, running] : children_) retire(running);
  for (auto& [address, workspace] : workspaces_) workspace.slots.clear();
  children_.clear();
  by_key_.clear();
  timetable_.clear();
  shutdown_.emplace(std::move(done));
}

void supervisor_state::on_down(const caf::actor_addr& who, const std::string& fault) {
  if (const auto left = workspaces_.find(who); left != workspaces_.end()) {
    auto& workspace = left->second;
    for (const auto& [number, credit] : workspace.loans) send(credit.server, credit);
    while (!workspace.slots.empty()) leave(workspace, workspace.slots.begin()->first, true);
    workspaces_.erase(left);
    return;
  }
  --live_actors_;
  if (const auto found = by_actor_.find(who); found != by_actor_.end() && !fault.empty())
    restart(*found->second, fault);
}

void supervisor_state::settle() {
  if (!shutdown_ || live_actors_ > 0) return;
  shutdown_->deliver({});
  quit();
}

time_point supervisor_state::deadline() const {
  return timetable_.empty() ? never : timetable_.begin()->first;
}

void supervisor_state::on_time() {
  const std::vector due(timetable_.begin(), timetable_.upper_bound({now(), UINT64_MAX}));
  for (const auto& [when, id] : due) {
    auto& running = children_.at(id);
    if (running.stop_at <= now())
      dismiss(running);
    else
      offer_trial(running);
  }
}

/// Must follow every change to `stop_at`, or to what `next_trial` reads.
void supervisor_state::reschedule(child& running) {
  timetable_.erase({running.due, running.id});
  running.due = std::min(running.stop_at, next_trial(running));
  if (running.due != never) timetable_.emplace(running.due, running.id);
}

void supervisor_state::start(child& running) {
  running.server = spawn_server(system(), running.setup);
  running.scheduler = spawn_scheduler(system(), self(), running.server, running.setup.rules);
  monitor(running.server);
  monitor(running.scheduler);
  live_actors_ += 2;
  by_actor_[running.server.address()] = by_actor_[running.scheduler.address()] = &running;
}

/// The scheduler follows its server.
void supervisor_state::retire(child& running) {
  if (!running.server) return;
  running.roots_questions.clear();
  by_actor_.erase(running.server.address());
  by_actor_.erase(std::exchange(running.scheduler, {}).address());
  send(std::exchange(running.server, {}), stop{});
}

void supervisor_state::restart(child& running, const std::string& fault) {
  retire(running);
  const error cause{errc::connection_lost, "its actor failed: " + protocol::escape_line(fault)};
  fail_errands(running, cause);
  for (const auto& who : running.users) tell(who, question_withdrawn{});
  auto& facts = running.setup.inherited;
  if (running.last_report) facts = running.last_report->facts;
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
  if (!was_idle) send(running.scheduler, connection_wanted{protocol::demand::restart});
}

void supervisor_state::publish_report(child& running, server_report report) {
  if (running.status() != report.facts.status) running.given_up_at = now();
  running.last_report = std::move(report);
  reschedule(running);
  for (const auto& who : running.users) tell_status(running, who);
}

void supervisor_state::fail_errands(child& running, const error& cause) {
  for (const auto& [ticket, done] : std::exchange(running.errands, {})) done(cause);
}

/// Null for an actor that was retired, whose messages no longer count.
auto supervisor_state::sending_child() -> child* {
  const auto found = by_actor_.find(sender<caf::actor_addr>());
  return found != by_actor_.end() ? found->second : nullptr;
}

auto supervisor_state::used_by_sender(slot_id slot) -> child* {
  const auto& slots = sending_workspace().slots;
  const auto found = slots.find(slot);
  return found != slots.end() ? found->second : nullptr;
}

}  // namespace troupe::actors
