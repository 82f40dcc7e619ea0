#include "actors/caf/actor.hpp"
#include "actors/runtime/spawn.hpp"

namespace troupe::actors {
namespace {

/// Carries out one server's `reconnect_backoff_plan`.
class reconnect_scheduler : public actor_state<scheduler_actor> {
 public:
  reconnect_scheduler(pointer actor, supervisor_actor supervisor, server_actor server,
                      const shared<settings>& rules)
      : actor_state(actor),
        supervisor_(std::move(supervisor)),
        server_(std::move(server)),
        rules_(rules->reconnect) {
    send(server_, set_scheduler{self()});
    monitor(server_);
  }

  void on(connection_wanted& request) { perform(plan_.on_demand(request.kind, request.ticket)); }
  void on(permit& given) { perform(plan_.on_permit(given.attempt, given.refusal)); }
  void on(update_settings& change) { rules_ = change.rules->reconnect; }

  void on(attempt_ended& ended) {
    // Set only for a server that has answered at some time.
    if (ended.keep_trying) plan_.keep_trying();
    perform(plan_.on_attempt(ended.attempt, ended.end, ended.cause, now()));
  }

  time_point deadline() const { return plan_.deadline(); }
  void on_deadline() { perform(plan_.on_deadline(now())); }
  void on_down(const caf::actor_addr& /*server*/, const std::string& /*fault*/) { quit(); }

 private:
  void perform(protocol::reconnect_backoff_plan::actions actions) {
    for (auto& action : actions)
      std::visit([this](auto& step) { pass_on(std::move(step)); }, action);
  }

  void pass_on(plan::ask_permit step) { send(supervisor_, step); }

  template <class Step>
  void pass_on(Step step) {
    send(server_, std::move(step));
  }

  supervisor_actor supervisor_;
  server_actor server_;
  reconnect_settings rules_;
  protocol::reconnect_backoff_plan plan_{rules_};
};

}  // namespace

scheduler_actor spawn_scheduler(caf::actor_system& system, supervisor_actor supervisor,
                                server_actor server, shared<settings> rules) {
  return spawn_actor<reconnect_scheduler>(system, std::move(supervisor), std::move(server),
                                          std::move(rules));
}

}  // namespace troupe::actors
