#include "services/chat/backend/session_output.hpp"

#include "config/secrets/redact.hpp"

namespace troupe::services {
namespace {

std::string login_hint_for(const chat_options& options) {
  auto hint = "To log in, run `troupe chat login --engine " + options.engine +
              (options.account == "default" ? "" : " --account " + options.account) + "`.";
  if (options.account == "system") return hint;
  return hint + " To use the login that the engine already has, add `--account system`.";
}

}  // namespace

engine_session_output::engine_session_output(actors::engine_runner::event_handler to,
                                             std::vector<std::string> secrets,
                                             const chat_options& options)
    : to_(std::move(to)), secrets_(std::move(secrets)), login_hint_(login_hint_for(options)) {}

void engine_session_output::emit(chat_message message) {
  if (auto* ended = std::get_if<turn_result>(&message.body); ended != nullptr && ended->is_error) {
    for (auto& words : ended->errors) words = configuration::redact(words, secrets_);
    ended->text = configuration::redact(ended->text, secrets_);
    if ((wants_login_ = ended->code == errc::needs_auth)) ended->errors.push_back(login_hint_);
  }
  if (auto* said = std::get_if<assistant_message>(&message.body); said && !said->error.empty())
    for (auto& block : said->content)
      if (auto* words = std::get_if<text_block>(&block))
        words->text = configuration::redact(words->text, secrets_);
  unless_closed([&] { to_(std::move(message)); });
}

void engine_session_output::save(std::string state) {
  unless_closed([&] { to_(actors::engine_state{std::move(state)}); });
}

void engine_session_output::fail(error cause) {
  cause.message = configuration::redact(cause.message, secrets_);
  if (cause.code == errc::needs_auth) cause.message += '\n' + login_hint_;
  unless_closed([&] { std::exchange(to_, nullptr)(std::move(cause)); });
}

void engine_session_output::close() {
  unless_closed([this] { to_ = nullptr; });
}

void engine_session_output::unless_closed(const std::function<void()>& action) {
  const std::lock_guard lock{mutex_};
  if (to_) action();
}

}  // namespace troupe::services
