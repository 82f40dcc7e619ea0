#include <map>
#include <set>

#include "actors/runtime/spawn.hpp"
#include "actors/runtime/support/actor.hpp"
#include "protocol/lifecycle/blame.hpp"
#include "protocol/lifecycle/breaker.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {
namespace {

using user = std::pair<workspace_actor, slot_id>;

/// One running server: a server actor and its scheduler, which fail and restart together.
struct child {
  std::string key;
  server_setup setup;
  server_actor server;
  scheduler_actor scheduler;
  protocol::breaker breaker;
  std::set<user> users;
  /// For a workspace that comes later.
  std::optional<server_report> last_report;
  /// By the supervisor's own ticket: who waits, under which ticket.
  std::map<std::uint64_t, std::pair<user, std::uint64_t>> errands;
};

class supervisor_state : public actor_state<supervisor_actor> {
 public:
  supervisor_state(pointer actor, shared<services> outside, credentials_actor credentials)
      : actor_state(actor), outside_(std::move(outside)), credentials_(std::move(credentials)) {}

  ~supervisor_state() {
    for (auto& [key, running] : children_) send(running.server, stop{});
  }

  void on(acquire& wish) {
    const user who{sender<workspace_actor>(), wish.slot};
    const auto [place, is_new] = children_.try_emplace(wish.key);
    auto& running = place->second;
    running.users.insert(who);
    by_user_[who] = &running;
    if (is_new) {
      running.key = wish.key;
      running.setup = {outside_, self(), credentials_, wish.spec, wish.rules};
      start(running);
    } else if (running.last_report) {
      tell(who, *running.last_report);
    }
  }

  void on(release& notice) {
    const auto used = by_user_.extract({sender<workspace_actor>(), notice.slot});
    if (used.empty()) return;
    auto& running = *used.mapped();
    running.users.erase(used.key());
    if (!running.users.empty()) return;
    retire(running);
    children_.erase(children_.find(running.key));
  }

  void on(retune& change) {
    auto* running = used_by_sender(change.slot);
    if (running == nullptr) return;
    running->setup.rules = change.rules;
    send(running->server, change);
    send(running->scheduler, change);
  }

  void on(errand& task) {
    auto* running = used_by_sender(task.slot);
    if (running == nullptr) return;
    running->errands[++last_ticket_] = {{sender<workspace_actor>(), task.slot}, task.ticket};
    task.ticket = last_ticket_;
    const bool connects = task.kind == errand_kind::connect;
    if (!running->server && connects && task.demand != protocol::demand::connection)
      start(*running);
    if (!running->server)
      fail_errands(*running, running->setup.inherited.failure.value_or(error{}));
    else if (connects)
      send(running->scheduler, connection_wanted{task.demand, task.ticket});
    else
      send(running->server, std::move(task));
  }

  void on(plan::ask_permit& wish) {
    auto* running = sending_child();
    if (running == nullptr) return;
    const auto& rules = running->setup.rules->reconnect;
    if (wish.reset_breaker) running->breaker = {};
    auto refusal =
        wish.new_reconnect ? running->breaker.count_reconnect(now(), rules) : std::nullopt;
    if (!refusal) refusal = running->breaker.count_spawn(now(), rules);
    send(running->scheduler, permit{wish.attempt, std::move(refusal)});
  }

  void on(server_report& report) {
    if (auto* running = sending_child()) publish_report(*running, std::move(report));
  }

  void on(errands_done& done) {
    auto* running = sending_child();
    if (running == nullptr) return;
    for (const auto ticket : done.tickets)
      if (const auto open = running->errands.extract(ticket))
        tell(open.mapped().first, errands_done{0, {open.mapped().second}, done.outcome});
  }

  void on(notices& batch) {
    auto* running = sending_child();
    if (running == nullptr) return;
    // Only one copy carries the credit back.
    for (const auto& who : running->users)
      tell(who, notices{0, batch.events, std::exchange(batch.credit, {})});
  }

  void on(question_asked& asked) {
    if (auto* running = sending_child()) tell(*running->users.begin(), std::move(asked));
  }

  void on(question_withdrawn& withdrawn) {
    if (auto* running = sending_child()) tell_all(*running, withdrawn);
  }

  void on(shut_down& /*order*/, promise<void> done) {
    for (auto& [key, running] : children_) retire(running);
    children_.clear();
    by_user_.clear();
    shutdown_.emplace(std::move(done));
  }

  void on_down(const caf::actor_addr& who, const std::string& fault) {
    --live_actors_;
    if (const auto found = by_actor_.find(who); found != by_actor_.end() && !fault.empty())
      restart(*found->second, fault);
  }

  void settle() {
    if (!shutdown_ || live_actors_ > 0) return;
    shutdown_->deliver({});
    quit();
  }

 private:
  void start(child& running) {
    running.server = spawn_server(system(), running.setup);
    running.scheduler = spawn_scheduler(system(), self(), running.server, running.setup.rules);
    monitor(running.server);
    monitor(running.scheduler);
    live_actors_ += 2;
    by_actor_[running.server.address()] = by_actor_[running.scheduler.address()] = &running;
  }

  /// The scheduler follows its server.
  void retire(child& running) {
    if (!running.server) return;
    by_actor_.erase(running.server.address());
    by_actor_.erase(std::exchange(running.scheduler, {}).address());
    send(std::exchange(running.server, {}), stop{});
  }

  void restart(child& running, const std::string& fault) {
    retire(running);
    const error cause{errc::connection_lost, "its actor failed: " + protocol::escape_line(fault)};
    fail_errands(running, cause);
    tell_all(running, question_withdrawn{});
    auto& facts = running.setup.inherited;
    if (running.last_report) facts = running.last_report->facts;
    ++running.setup.restarts;

    const auto refusal = running.breaker.count_reconnect(now(), running.setup.rules->reconnect);
    if (refusal) {
      facts.status = server_status::suspended;
      facts.failure = protocol::suspension(*refusal, cause);
    }
    // It stays without actors until a manual reconnect.
    if (facts.status == server_status::suspended) return publish_report(running, {0, {}, facts});
    const bool was_idle = running.last_report && facts.status == server_status::idle;
    if (!was_idle) {
      facts.status = server_status::reconnecting;
      facts.failure = cause;
    }
    start(running);
    if (!was_idle) send(running.scheduler, connection_wanted{protocol::demand::restart});
  }

  void publish_report(child& running, server_report report) {
    tell_all(running, report);
    running.last_report = std::move(report);
  }

  void fail_errands(child& running, const error& cause) {
    for (const auto& [ticket, open] : std::exchange(running.errands, {}))
      tell(open.first, errands_done{0, {open.second}, cause});
  }

  template <class Message>
  void tell(const user& who, Message message) {
    message.slot = who.second;
    send(who.first, std::move(message));
  }

  template <class Message>
  void tell_all(const child& running, const Message& message) {
    for (const auto& who : running.users) tell(who, message);
  }

  /// Null for an actor that was retired, whose messages no longer count.
  child* sending_child() {
    const auto found = by_actor_.find(sender<caf::actor_addr>());
    return found != by_actor_.end() ? found->second : nullptr;
  }

  child* used_by_sender(slot_id slot) {
    const auto found = by_user_.find({sender<workspace_actor>(), slot});
    return found != by_user_.end() ? found->second : nullptr;
  }

  shared<services> outside_;
  credentials_actor credentials_;
  std::map<std::string, child> children_;
  std::map<user, child*> by_user_;
  std::map<caf::actor_addr, child*> by_actor_;
  std::size_t live_actors_ = 0;
  std::uint64_t last_ticket_ = 0;
  std::optional<promise<void>> shutdown_;
};

}  // namespace

supervisor_actor spawn_supervisor(caf::actor_system& system, shared<services> outside,
                                  credentials_actor credentials) {
  return spawn_actor<supervisor_state>(system, std::move(outside), std::move(credentials));
}

}  // namespace troupe::actors
