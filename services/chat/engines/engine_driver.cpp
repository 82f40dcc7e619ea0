#include "services/chat/engines/engine_driver.hpp"

#include <algorithm>

#include "protocol/chat/values.hpp"
#include "protocol/text/text.hpp"
#include "protocol/time.hpp"

namespace troupe::services {

engine_driver::engine_driver(engine_context context, engine_setup setup,
                             std::shared_ptr<engine_output> output)
    : context_(std::move(context)),
      setup_(std::move(setup)),
      output_(std::move(output)),
      startup_timer_(context_.io),
      interrupt_timer_(context_.io) {}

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
  const bool missing = how.process == transports::process_end::bad_command;
  fail(errc::unreachable, how.cause + (missing ? "; install it with `npm install -g " +
                                                     context_.engine.npm_package + '`'
                                               : ""));
}

void engine_driver::set_ready(bool ready) {
  if (!(ready_ = ready) || failed_) return;
  startup_timer_.cancel();
  if (auto done = std::exchange(waiting_models_, nullptr)) fetch_models(std::move(done));
  if (const auto next = std::exchange(waiting_prompt_, {})) {
    in_turn_ = true;
    begin_turn(*next);
  }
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
       "no longer has this conversation; the next prompt starts without its history");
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
