// How a conversation asks the manager for an engine, handles that engine's reports, and stops it.

#include "actors/chat/conversation.hpp"
#include "protocol/chat/permission_rules.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {
namespace {

constexpr std::size_t most_unsaved_bytes = std::size_t{256} << 20;

}  // namespace

void conversation_state::report_demand() {
  const bool needs_engine = turn_ && (turn_->task || turn_->is_with_engine);
  const protocol::engine_demand demand{needs_engine ? record_.info.turns : 0, engine_ != nullptr};
  if (std::exchange(reported_demand_, demand) != demand)
    send(manager_, engine_demand_changed{id_, demand});
}

/// The decision may have crossed a cancellation or the next turn.
void conversation_state::on(engine_decision& granted) {
  using enum protocol::engine_slot_scheduler::action;
  const auto& decided = granted.decision;
  if (decided.what == stop && !(turn_ && turn_->is_with_engine)) return stop_engine();
  if (!turn_ || !turn_->task || decided.turn != record_.info.turns) return;
  turn_->may_run = decided.what == run;
  if (turn_->may_run) return;
  const auto limit = static_cast<std::int64_t>(io_->engine_limits().running);
  add_message({.body = system_message{"waiting_for_engine",
                                      protocol::object_writer{}.integer("limit", limit).finish()}});
}

void conversation_state::send_to_engine() {
  if (!engine_) {
    if (std::exchange(has_engine_runner_, true)) return;
    monitor(engine_ = spawn_chat_engine(system(), io_, self()));
  }
  auto task = std::exchange(turn_->task, {}).value();
  task.setup.chat = record_;
  turn_->is_with_engine = true;
  sent_turn_ = record_.info.turns;
  send(engine_, engine_command{sent_turn_, std::move(task)});
}

void conversation_state::on(engine_report& report) {
  if (!engine_ || sender<chat_engine_actor>() != engine_) return;
  if (const auto* policy = std::get_if<engine_policy>(&report.event))
    idle_timeout_ = policy->idle_timeout;
  if (auto* state = std::get_if<engine_state>(&report.event))
    on_engine_state(std::move(state->saved));
  if (!turn_ || report.about != record_.info.turns) return;
  if (const auto* failure = std::get_if<error>(&report.event)) abort_turn(*failure);
  if (auto* message = std::get_if<chat_message>(&report.event)) {
    note_engine_session(message->session_id);
    message->author.clear();
    if (!allow_by_rule(*message)) add_message(std::move(*message));
  }
  if (unsaved_bytes_ <= most_unsaved_bytes) return;
  stop_engine();
  abort_turn({errc::limit,
              "the engine is more than " + protocol::describe_bytes(most_unsaved_bytes) +
                  " ahead of the store",
              delivery::may_have_run});
}

void conversation_state::on(engine_stopped& /*notice*/) {
  has_engine_runner_ = false;
  if (phase_ == phase::open) requests_.retry_deferred();
}

/// An empty state means that the engine has lost the conversation.
void conversation_state::on_engine_state(std::string state) {
  note_engine_session(state);
  record_.shares_engine_state = state.empty();
  edit_turn(record_.info.head).engine_state = record_.engine_state = std::move(state);
}

/// Answers a request that a remembered answer covers. In plan mode every request is asked.
bool conversation_state::allow_by_rule(const chat_message& message) {
  const auto* request = std::get_if<chat_request>(&message.body);
  if (request == nullptr || record_.info.options.mode == chat_mode::plan) return false;
  const auto* rule = protocol::find_rule(turn_->rules, *request);
  if (rule == nullptr) return false;
  send(engine_, engine_command{record_.info.turns, std::pair{*request, chat_answer{true}}});
  add_message(protocol::notice("allowed_by_rule", protocol::object_writer{}
                                                      .string("tool_name", request->tool_name)
                                                      .string("tool_use_id", request->tool_use_id)
                                                      .finish()));
  return true;
}

/// Records each of the engine's sessions, so that it is deleted with the chat. Even a session in
/// which the model never answered holds the prompt.
void conversation_state::note_engine_session(const std::string& session) {
  if (session.empty() || session == engine_session_) return;
  unsaved_.engine_sessions.push_back({record_.info.options.account, engine_session_ = session});
}

void conversation_state::stop_engine() {
  idle_until_ = never;
  if (engine_) send(std::exchange(engine_, nullptr), close_chat{});
}

void conversation_state::on_deadline() {
  if (idle_until_ <= now()) stop_engine();
}

void conversation_state::on_down(const caf::actor_addr& who, const std::string& fault) {
  if (who == manager_.address()) return quit();
  if (who == engine_.address()) {
    stop_engine();
    abort_turn(
        {errc::server_error, "the engine's actor has failed: " + fault, delivery::may_have_run});
  }
}

}  // namespace troupe::actors
