#include "actors/caf/actor.hpp"
#include "actors/chat/interfaces.hpp"
#include "protocol/lifecycle/breaker.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {
namespace {

/// A session that fails is replaced at the next prompt, never sooner: a turn is not repeated.
class engine_supervisor : public actor_state<chat_engine_actor> {
 public:
  engine_supervisor(pointer actor, const std::shared_ptr<chat_services>& io,
                    conversation_actor conversation, const std::string& chat)
      : actor_state(actor),
        conversation_(std::move(conversation)),
        runner_(
            io->make_engine_runner(chat, [me = self()](std::uint64_t attempt, engine_event event) {
              send_anonymously(me, engine_report{attempt, std::move(event)});
            })) {
    monitor(conversation_);
  }

  void on(engine_command& order) {
    if (auto* task = std::get_if<engine_task>(&order.what)) return begin(order.turn, *task);
    if (order.turn != turn_) return;
    if (auto* answered = std::get_if<std::pair<chat_request, chat_answer>>(&order.what))
      return runner_->answer(std::move(answered->first), std::move(answered->second));
    runner_->cancel();
    give_up_at_ = std::min(give_up_at_, protocol::expiry(now(), policy_.cancel_timeout));
  }

  void on(engine_report& report) {
    if (report.about != attempt_) return;
    if (const auto* failure = std::get_if<error>(&report.event)) return count(*failure);
    if (const auto* policy = std::get_if<engine_policy>(&report.event)) policy_ = *policy;
    const auto* message = std::get_if<chat_message>(&report.event);
    const bool ends = message != nullptr && std::holds_alternative<turn_result>(message->body) &&
                      message->parent_tool_use_id.empty();
    send(conversation_, engine_report{turn_, std::move(report.event)});
    if (ends) end_turn();
  }

  void on(close_chat& /*order*/) {
    // Before the stream hears of this actor's end.
    runner_.reset();
    quit();
  }

  void on_down(const caf::actor_addr& /*conversation*/, const std::string& /*fault*/) { quit(); }

  time_point deadline() const { return give_up_at_; }

  void on_deadline() {
    if (give_up_at_ <= now())
      end_session({errc::cancelled,
                   "cancelled; the engine was stopped, as it went on for " +
                       protocol::describe(policy_.cancel_timeout),
                   delivery::may_have_run});
  }

 private:
  void begin(std::uint64_t turn, engine_task& task) {
    if (now() < suspended_until_) return send(conversation_, engine_report{turn, suspension_});
    turn_ = turn;
    runner_->prompt(attempt_, std::move(task));
  }

  void count(const error& failure) {
    end_session(failure);
    const auto& rules = policy_.breaker;
    if (!breaker_.count_reconnect(now(), rules)) return;
    breaker_ = {};
    suspended_until_ = now() + rules.burst_window;
    suspension_ = {errc::suspended, "the engine keeps failing, so it is left alone for " +
                                        protocol::describe(rules.burst_window) + ": " +
                                        failure.message};
  }

  void end_session(const error& cause) {
    ++attempt_;
    runner_->end_session();
    send(conversation_, engine_report{turn_, cause});
    end_turn();
  }

  void end_turn() {
    turn_ = 0;
    give_up_at_ = never;
  }

  const conversation_actor conversation_;
  std::unique_ptr<engine_runner> runner_;
  engine_policy policy_;
  std::uint64_t attempt_ = 1;
  /// 0 between turns.
  std::uint64_t turn_ = 0;
  time_point give_up_at_ = never;
  protocol::breaker breaker_;
  time_point suspended_until_;
  error suspension_;
};

}  // namespace

chat_engine_actor spawn_chat_engine(caf::actor_system& system, std::shared_ptr<chat_services> io,
                                    conversation_actor conversation, std::string chat) {
  return spawn_actor<engine_supervisor>(system, std::move(io), std::move(conversation),
                                        std::move(chat));
}

}  // namespace troupe::actors
