#include "services/chat/engines/engine_driver.hpp"

#include <algorithm>

#include "protocol/chat/slash_commands.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/text/text.hpp"
#include "protocol/time.hpp"

namespace troupe::services {
namespace {

constexpr int most_missed_heartbeats = 4;

}  // namespace

engine_driver::engine_driver(engine_context context, engine_setup setup,
                             std::shared_ptr<engine_output> output)
    : context_(std::move(context)),
      setup_(std::move(setup)),
      output_(std::move(output)),
      startup_timer_(context_.io),
      interrupt_timer_(context_.io),
      heartbeat_timer_(context_.io),
      replays_history_(setup_.state.empty() && !setup_.history.empty()) {}

void engine_driver::start() {
  protocol::launch program{.command = setup_.settings.command,
                           .cwd = setup_.project_dir,
                           .environment = setup_.environment};
  // Engines take their directory from this variable, even if they run in another.
  program.environment["PWD"] = setup_.project_dir;
  prepare(program);
  program.args.insert(program.args.end(), setup_.settings.args.begin(), setup_.settings.args.end());
  const auto on_frames = [weak = weak_from_this()](const std::vector<protocol::frame>& lines,
                                                   std::size_t cost) {
    const auto self = weak.lock();
    if (!self) return;
    self->missed_heartbeats_ = 0;
    for (const auto& line : lines)
      if (!self->failed_) self->on_line(line);
    self->process_->acknowledge(cost);
  };
  process_ = context_.processes->open(
      program, {}, {on_frames, [weak = weak_from_this()](const transports::connection_end& how) {
                      if (const auto self = weak.lock()) self->on_end(how);
                    }});
  if (const auto limit = setup_.settings.startup_timeout; limit.count() > 0)
    startup_timer_.set(after(limit), [this, limit] {
      fail(errc::timeout, "did not start within " + protocol::describe(limit));
    });
  on_launched();
}

void engine_driver::on_end(const transports::connection_end& how) {
  if (how.started)
    return fail(ready_ || in_turn_ ? errc::connection_lost : errc::unreachable, how.cause);
  const bool missing =
      how.process == transports::process_end::bad_command && !context_.engine.npm_package.empty();
  fail(errc::unreachable, how.cause + (missing ? "; install it with `npm install -g " +
                                                     context_.engine.npm_package + '`'
                                               : ""));
}

void engine_driver::set_ready(bool ready) {
  if (!(ready_ = ready) || failed_) return;
  startup_timer_.cancel();
  if (auto done = std::exchange(waiting_models_, nullptr)) fetch_models(std::move(done));
  auto next = std::exchange(waiting_prompt_, {});
  if (!next) return;
  in_turn_ = true;
  if (replays_history_ && protocol::read_slash_command(next->text)) {
    turn_result refused;
    protocol::mark_failed(refused, {errc::usage,
                                    "the engine gets this conversation with the next prompt, and "
                                    "can take a slash command only after that"});
    return publish({{.body = std::move(refused)}});
  }
  if (std::exchange(replays_history_, false)) {
    next->text.insert(0, setup_.history);
    output_->emit(protocol::notice("history_replayed", {}));
  }
  missed_heartbeats_ = 0;
  schedule_heartbeat();
  begin_turn(*next);
}

void engine_driver::schedule_heartbeat() {
  if (const auto limit = setup_.settings.silence_timeout; limit.count() > 0)
    heartbeat_timer_.set(after(limit / (most_missed_heartbeats + 1)),
                         [this] { check_heartbeat(); });
}

/// A long tool call is silent too, so only a request tells whether the process is frozen.
void engine_driver::check_heartbeat() {
  if (!in_turn_) return;
  if (++missed_heartbeats_ > most_missed_heartbeats)
    return fail(errc::timeout, "has not answered for " +
                                   protocol::describe(setup_.settings.silence_timeout) +
                                   " (silenceTimeoutMs)");
  if (missed_heartbeats_ == 1 && !send_heartbeat()) missed_heartbeats_ = 0;
  schedule_heartbeat();
}

void engine_driver::prompt(const chat_prompt& prompt) {
  waiting_prompt_ = prompt;
  set_ready(ready_);
}

void engine_driver::list_models(const models_handler& done) {
  waiting_models_ = done;
  set_ready(ready_);
}

void engine_driver::cancel() {
  if (!std::exchange(waiting_prompt_, {})) return keep_interrupting();
  turn_result ended;
  protocol::mark_failed(ended, {errc::cancelled, "cancelled"});
  output_->emit({.body = std::move(ended)});
}

void engine_driver::keep_interrupting() {
  if (!in_turn_ || failed_) return;
  interrupt_timer_.set(after(milliseconds{1000}), [this] { keep_interrupting(); });
  interrupt();
}

void engine_driver::publish(std::vector<chat_message> messages) {
  for (auto& message : messages) {
    if (!in_turn_) return;
    if (std::holds_alternative<turn_result>(message.body)) {
      in_turn_ = false;
      interrupt_timer_.cancel();
    }
    output_->emit(std::move(message));
  }
}

bool engine_driver::is_lost(const protocol::frame& line) {
  if (line.what == protocol::frame::kind::message) return false;
  // The lost line may have been the result, or a request that the engine waits on.
  if (line.what != protocol::frame::kind::unparsed || line.detail.starts_with('{'))
    fail(errc::limit, "wrote a message that is too large or is not JSON");
  return true;
}

void engine_driver::fail(errc code, const std::string& cause) {
  constexpr std::size_t shown_bytes = 4096;
  if (std::exchange(failed_, true)) return;
  error failure{code, context_.engine.title + ' ' + cause,
                in_turn_ ? delivery::may_have_run : delivery::not_sent};
  const auto errors = process_->diagnostics();
  const auto tail = protocol::trim(
      std::string_view{errors}.substr(errors.size() - std::min(errors.size(), shown_bytes)));
  if (!tail.empty()) failure.message += "\nIt wrote:\n" + protocol::escape_text(tail);
  if (in_turn_) publish(messages_on_failure(failure));
  in_turn_ = false;
  output_->fail(std::move(failure));
}

void engine_driver::fail_unknown_session() {
  output_->save({});
  fail(errc::server_error,
       "no longer has this conversation; the next prompt starts a new one from the transcript");
}

void engine_driver::save(const std::string& session, const std::string& last_message) {
  output_->save(session + ' ' + last_message);
}

std::pair<std::string, std::string> engine_driver::saved() const {
  const auto space = setup_.state.find(' ');
  return {setup_.state.substr(0, space), setup_.state.substr(space + 1)};
}

std::string engine_driver::reason_for_denial(const chat_answer& answer) {
  return answer.message.empty() ? "The user did not allow this." : answer.message;
}

protocol::time_point engine_driver::after(milliseconds pause) {
  return protocol::expiry(std::chrono::steady_clock::now(), std::max(pause, milliseconds{1}));
}

}  // namespace troupe::services
