#include "services/chat/backend/session_runner.hpp"

#include "config/secrets/redact.hpp"
#include "protocol/text/text.hpp"
#include "services/chat/backend/session_setup.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe::services {
namespace {

using actors::engine_event;

/// Keeps secrets out of errors, and says how to log in.
class session_output final : public engine_output {
 public:
  using sink = std::function<void(engine_event)>;

  session_output(sink to, std::vector<std::string> secrets, const chat_options& options)
      : to_(std::move(to)),
        secrets_(std::move(secrets)),
        login_hint_("To log in, run `troupe chat login --engine " + options.engine +
                    (options.account == "default" ? "" : " --account " + options.account) + "`.") {}

  void emit(chat_message message) override {
    if (auto* ended = std::get_if<turn_result>(&message.body);
        ended != nullptr && ended->is_error) {
      for (auto& words : ended->errors) words = configuration::redact(words, secrets_);
      ended->text = configuration::redact(ended->text, secrets_);
      if ((wants_login_ = ended->code == errc::needs_auth)) ended->errors.push_back(login_hint_);
    }
    if (auto* said = std::get_if<assistant_message>(&message.body); said && !said->error.empty())
      for (auto& block : said->content)
        if (auto* words = std::get_if<text_block>(&block))
          words->text = configuration::redact(words->text, secrets_);
    pass_on([&] { to_(std::move(message)); });
  }

  void save(std::string state) override {
    pass_on([&] { to_(actors::engine_state{std::move(state)}); });
  }

  void fail(error cause) override {
    cause.message = configuration::redact(cause.message, secrets_);
    pass_on([&] { std::exchange(to_, nullptr)(std::move(cause)); });
  }

  /// Only a new session would see a new key.
  bool wants_login() const { return wants_login_; }

  void close() {
    pass_on([this] { to_ = nullptr; });
  }

  void pass_on(const std::function<void()>& action) {
    const std::lock_guard lock{mutex_};
    if (to_) action();
  }

 private:
  std::mutex mutex_;
  sink to_;
  std::atomic<bool> wants_login_{false};
  const std::vector<std::string> secrets_;
  const std::string login_hint_;
};

/// What a link keeps on its strand.
struct session_state {
  chat_backend& backend;
  std::shared_ptr<void> activity;
  /// For the attempt under way.
  session_output::sink report;
  std::unique_ptr<chat_toolset> toolset;
  std::shared_ptr<session_output> output;
  std::unique_ptr<engine_session> session;
  /// The last client's that had an environment.
  actors::chat_origin origin;
  /// Those that the session was opened with.
  settings rules;

  void end_session() {
    if (output) output->close();
    session.reset();
  }

  /// Throws `bad_result`, as `prompt` does.
  void open_session(const chat_backend::session_plan& wanted, const transports::chat_record* chat) {
    end_session();
    auto [setup, secrets] = prepare_session(wanted, backend).value();
    setup.servers_only = chat != nullptr && !chat->owner.empty();
    if (setup.servers_only) setup.settings.project_settings = false;
    // Listing models needs nothing of the project, and so no trust in it.
    if (chat == nullptr && wanted.options.engine == "opencode" && !setup.settings.project_settings)
      setup.project_dir = setup.account_dir;
    check_trust(wanted.options.engine, setup.project_dir, wanted.configuration,
                backend.owner().io())
        .value();
    if (chat != nullptr) {
      setup.chat_id = chat->info.id;
      if (!setup.servers_only) setup.instructions = instructions_for(setup, wanted.options.engine);
      setup.servers = toolset->servers();
      setup.token = secrets.emplace_back(toolset->token());
      setup.state = chat->engine_state;
      setup.fork = chat->shares_engine_state;
      report(actors::engine_policy{setup.settings.cancel_timeout, setup.settings.idle_timeout,
                                   wanted.configuration.settings.reconnect});
    }
    output = std::make_shared<session_output>(report, std::move(secrets), wanted.options);
    session = wanted.engine->open(std::move(setup), output);
    if (!session) throw std::runtime_error{"it opened no session"};
  }

  void prompt(const actors::engine_task& work) {
    const auto& chat = work.chat.info;
    if (!work.from.environment.empty()) origin = work.from;
    origin.project = chat.project_dir;
    const auto wanted = backend.plan_session(chat.options, origin).value();
    if (!toolset) toolset = backend.make_toolset(chat, wanted.configuration);
    const auto& now = wanted.configuration.settings;
    if (toolset->refresh(wanted.configuration).value() || !session || output->wants_login() ||
        rules.engines != now.engines || rules.accounts != now.accounts)
      open_session(wanted, &work.chat);
    rules = now;
    session->prompt(work.prompt);
  }
};

class session_runner final : public actors::engine_runner {
 public:
  session_runner(chat_backend& backend, std::shared_ptr<strand> calls,
                 std::shared_ptr<void> activity, chat_backend::engine_event_handler on_event)
      : state_(std::make_shared<session_state>(session_state{backend, std::move(activity)})),
        calls_(std::move(calls)),
        on_event_(std::move(on_event)) {}

  ~session_runner() override {
    on_strand([](session_state& state) {
      state.end_session();
      state.toolset.reset();
      state.report = nullptr;
      state.activity.reset();
    });
  }

  void prompt(std::uint64_t attempt, actors::engine_task work) override {
    on_strand([report = std::bind_front(on_event_, attempt), work = std::move(work)](auto& state) {
      state.report = report;
      state.prompt(work);
    });
  }

  void cancel() override {
    on_strand([](session_state& state) {
      if (state.session) state.session->cancel();
    });
  }

  void answer(chat_request request, chat_answer answer) override {
    on_strand([request = std::move(request), answer = std::move(answer)](session_state& state) {
      if (state.session) state.session->answer(request, answer);
    });
  }

  void end_session() override {
    on_strand([](session_state& state) { state.end_session(); });
  }

  void on_strand(std::function<void(session_state&)> work) const {
    calls_->post([state = state_, work = std::move(work)] {
      try {
        work(*state);
      } catch (const bad_result& failure) {
        state->report(failure.error());
      } catch (...) {
        const auto cause = protocol::escape_line(protocol::current_exception_message());
        state->report(error{errc::server_error, "the engine has failed: " + cause});
      }
    });
  }

 private:
  const std::shared_ptr<session_state> state_;
  const std::shared_ptr<strand> calls_;
  const chat_backend::engine_event_handler on_event_;
};

}  // namespace

std::unique_ptr<actors::engine_runner> make_session_runner(
    chat_backend& backend, std::shared_ptr<strand> calls, std::shared_ptr<void> activity,
    chat_backend::engine_event_handler on_event) {
  return std::make_unique<session_runner>(backend, std::move(calls), std::move(activity),
                                          std::move(on_event));
}

std::shared_ptr<void> ask_for_models(chat_backend& backend, std::shared_ptr<strand> calls,
                                     std::shared_ptr<void> activity, chat_options options,
                                     actors::chat_origin from, chat_backend::reply done) {
  auto runner =
      std::make_shared<session_runner>(backend, std::move(calls), std::move(activity), nullptr);
  runner->on_strand([options = std::move(options), from = std::move(from),
                     done = std::move(done)](session_state& state) {
    state.report = [done](const engine_event& event) {
      if (const auto* failure = std::get_if<error>(&event)) done(*failure);
    };
    state.open_session(state.backend.plan_session(options, from).value(), nullptr);
    state.session->list_models([done, output = state.output](std::vector<model_info> models) {
      output->pass_on([&] { done(actors::chat_value{std::move(models)}); });
    });
  });
  return runner;
}

result<std::pair<engine_setup, std::vector<std::string>>> prepare_session(
    const chat_backend::session_plan& wanted, const chat_backend& backend) {
  const auto& io = backend.owner().io();
  auto setup = account_setup(wanted.options, wanted.configuration, io);
  if (!setup) return setup.error();
  auto secrets = resolve_environment(*setup, wanted.options, wanted.configuration, io);
  if (!secrets) return secrets.error();
  return std::pair{std::move(*setup), std::move(*secrets)};
}

}  // namespace troupe::services
