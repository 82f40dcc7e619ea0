#include "actors/caf/actor.hpp"
#include "actors/chat/interfaces.hpp"
#include "protocol/lifecycle/breaker.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {
namespace {

/// Supervises one chat's engine. A session that fails is replaced at the next prompt and never
/// sooner, because a turn must not be repeated.
class engine_supervisor : public actor_state<chat_engine_actor> {
 public:
  engine_supervisor(pointer actor, const std::shared_ptr<chat_io>& io,
                    conversation_actor conversation)
      : actor_state(actor),
        conversation_(std::move(conversation)),
        runner_(io->make_engine_runner(
            [owner = conversation_] { send_anonymously(owner, engine_stopped{}); })) {
    monitor(conversation_);
  }

  void on(engine_command& command) {
    if (auto* task = std::get_if<engine_task>(&command.what)) return begin(command.turn, *task);
    if (command.turn != turn_) return;
    if (auto* answered = std::get_if<std::pair<chat_request, chat_answer>>(&command.what)) {
      if (answered->first.id.starts_with(elicitation_id_prefix))
        return runner_->answer_server(std::move(answered->first), std::move(answered->second));
      return call_session([answered = std::move(*answered)](engine_session& session) {
        session.answer(answered.first, answered.second);
      });
    }
    is_cancelled_ = true;
    runner_->cancel_checkpoint();
    call_session(&engine_session::cancel);
    give_up_at_ = std::min(give_up_at_, protocol::expiry(now(), policy_.cancel_timeout));
  }

  void on(engine_report& report) {
    if (report.about != attempt_) return;
    if (const auto* failure = std::get_if<error>(&report.event)) return on_failure(*failure);
    if (auto* ready = std::get_if<session_ready>(&report.event)) return send_prompt(*ready);
    if (const auto* policy = std::get_if<engine_policy>(&report.event)) policy_ = *policy;
    const auto* message = std::get_if<chat_message>(&report.event);
    const bool ends = message != nullptr && std::holds_alternative<turn_result>(message->body) &&
                      message->parent_tool_use_id.empty();
    send(conversation_, engine_report{turn_, std::move(report.event)});
    if (ends) end_turn();
  }

  void on(close_chat& /*message*/) { quit(); }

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
    prompt_ = std::move(task.prompt);
    runner_->prepare_turn(std::move(task.setup),
                          [me = self(), attempt = attempt_](engine_event event) {
                            send_anonymously(me, engine_report{attempt, std::move(event)});
                          });
  }

  void send_prompt(session_ready& ready) {
    if (!prompt_) return;
    session_ = std::move(ready.executor);
    call_session([prompt = std::exchange(prompt_, {}).value()](engine_session& session) {
      session.prompt(prompt);
    });
    if (is_cancelled_) call_session(&engine_session::cancel);
  }

  /// Does nothing until the session has the turn's prompt.
  void call_session(std::function<void(engine_session&)> call) const {
    if (session_) session_(std::move(call));
  }

  void on_failure(const error& failure) {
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
    prompt_.reset();
    session_ = nullptr;
    is_cancelled_ = false;
    give_up_at_ = never;
  }

  const conversation_actor conversation_;
  const std::unique_ptr<engine_runner> runner_;
  engine_policy policy_;
  /// Counts the failed sessions, so that their late reports can be ignored.
  std::uint64_t attempt_ = 1;
  /// 0 between turns.
  std::uint64_t turn_ = 0;
  /// The turn's prompt waits here until the session is ready.
  std::optional<chat_prompt> prompt_;
  session_executor session_;
  bool is_cancelled_ = false;
  time_point give_up_at_ = never;
  protocol::breaker breaker_;
  time_point suspended_until_;
  error suspension_;
};

}  // namespace

chat_engine_actor spawn_chat_engine(caf::actor_system& system, std::shared_ptr<chat_io> io,
                                    conversation_actor conversation) {
  return spawn_actor<engine_supervisor>(system, std::move(io), std::move(conversation));
}

}  // namespace troupe::actors
