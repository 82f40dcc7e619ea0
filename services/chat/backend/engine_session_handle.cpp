#include "services/chat/backend/engine_session_handle.hpp"

#include <mutex>

#include "config/secrets/redact.hpp"
#include "protocol/text/text.hpp"
#include "services/chat/engines/driver_session.hpp"

namespace troupe::services {
namespace {

using actors::engine_event;
using event_handler = actors::engine_runner::event_handler;

/// Passes a session's output on to its engine actor. It redacts the secrets in errors, and adds a
/// hint on how to log in.
class engine_session_output final : public engine_output {
 public:
  engine_session_output(event_handler to, std::vector<std::string> secrets,
                        const chat_options& options)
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
    unless_closed([&] { to_(std::move(message)); });
  }

  void save(std::string state) override {
    unless_closed([&] { to_(actors::engine_state{std::move(state)}); });
  }

  void fail(error cause) override {
    cause.message = configuration::redact(cause.message, secrets_);
    unless_closed([&] { std::exchange(to_, nullptr)(std::move(cause)); });
  }

  /// Whether the last failed turn lacked a login. Only a new session would see a new key.
  bool wants_login() const { return wants_login_; }

  void close() {
    unless_closed([this] { to_ = nullptr; });
  }

  void unless_closed(const std::function<void()>& action) {
    const std::lock_guard lock{mutex_};
    if (to_) action();
  }

 private:
  /// A host's engine may call from any of its threads, even after its session has been destroyed.
  std::mutex mutex_;
  event_handler to_;
  std::atomic<bool> wants_login_{false};
  const std::vector<std::string> secrets_;
  const std::string login_hint_;
};

/// One chat's tools and its engine's session. Only `post` may be called from outside its strand.
class engine_session_owner : public std::enable_shared_from_this<engine_session_owner> {
 public:
  explicit engine_session_owner(chat_backend& backend)
      : backend_(backend), guard_(backend.work_guard()), strand_(backend.make_strand()) {}

  /// Runs `work` on the strand. An exception is reported as the session's failure.
  void post(std::function<void(engine_session_owner&)> work) {
    strand_->post([self = shared_from_this(), work = std::move(work)] {
      try {
        work(*self);
      } catch (const bad_result& failure) {
        self->report_(failure.error());
      } catch (...) {
        const auto cause = protocol::escape_line(protocol::current_exception_message());
        self->report_(error{errc::server_error, "the engine has failed: " + cause});
      }
    });
  }

  void prepare_turn(const transports::chat_record& chat, const actors::chat_origin& from,
                    event_handler report) {
    report_ = std::move(report);
    if (!from.environment.empty()) origin_ = from;
    origin_.project = chat.info.project_dir;
    const auto plan = backend_.plan_session(chat.info.options, origin_).value();
    if (!toolset_) toolset_ = backend_.make_toolset(chat.info, plan.configuration);
    const auto& now = plan.configuration.settings;
    if (toolset_->refresh(plan.configuration).value() || !executor_ || output_->wants_login() ||
        rules_.engines != now.engines || rules_.accounts != now.accounts)
      open_session(plan, &chat);
    rules_ = now;
    report_(actors::session_ready{executor_});
  }

  void list_models(const chat_options& options, const actors::chat_origin& from,
                   const chat_backend::reply& done) {
    report_ = [done](const engine_event& event) {
      if (const auto* failure = std::get_if<error>(&event)) done(*failure);
    };
    open_session(backend_.plan_session(options, from).value(), nullptr);
    executor_([done, output = output_](engine_session& session) {
      session.list_models([done, output](std::vector<model_info> models) {
        output->unless_closed([&] { done(actors::chat_value{std::move(models)}); });
      });
    });
  }

  void end_session() {
    if (output_) output_->close();
    executor_ = nullptr;
    host_session_.reset();
    built_in_session_.reset();
  }

  /// Stops the session and the tools for good. The backend may be gone once this returns.
  void stop(task on_stopped) {
    end_session();
    toolset_.reset();
    report_ = nullptr;
    if (on_stopped) std::exchange(on_stopped, nullptr)();
    guard_.reset();
  }

 private:
  /// `chat` is null for a session that only lists models.
  void open_session(const session_plan& plan, const transports::chat_record* chat) {
    end_session();
    const auto* built_in = find_engine(plan.options.engine);
    auto [setup, secrets] = resolve_setup(plan, backend_.io()).value();
    setup.servers_only = chat != nullptr && !chat->owner.empty();
    if (setup.servers_only) setup.settings.project_settings = false;
    // Listing models needs nothing of the project, so it runs where it needs no trust.
    if (chat == nullptr && built_in != nullptr && built_in->project_code != nullptr &&
        !setup.settings.project_settings)
      setup.project_dir = setup.account_dir;
    check_trust(plan, setup.project_dir, backend_.io()).value();
    if (chat != nullptr) {
      setup.chat_id = chat->info.id;
      if (!setup.servers_only) setup.instructions = instructions_for(setup, plan.options.engine);
      setup.servers = toolset_->servers();
      setup.token = secrets.emplace_back(toolset_->token());
      setup.state = chat->engine_state;
      setup.fork = chat->shares_engine_state;
      report_(actors::engine_policy{setup.settings.cancel_timeout, setup.settings.idle_timeout,
                                    plan.configuration.settings.reconnect});
    }
    output_ = std::make_shared<engine_session_output>(report_, std::move(secrets), plan.options);
    if (plan.host_engine) return open_host_session(*plan.host_engine, std::move(setup));
    built_in_session_.emplace(*built_in, backend_.reactor(), backend_.io().budget, std::move(setup),
                              output_);
    executor_ = built_in_session_->executor();
  }

  /// A host's engine may block, so it is called on the strand.
  void open_host_session(chat_engine& engine, engine_setup setup) {
    host_session_ = engine.open(std::move(setup), output_);
    if (!host_session_) throw std::runtime_error{"it opened no session"};
    executor_ = [self = shared_from_this()](driver_session::call work) {
      self->post([work = std::move(work)](engine_session_owner& state) {
        if (state.host_session_) work(*state.host_session_);
      });
    };
  }

  chat_backend& backend_;
  std::shared_ptr<void> guard_;
  const std::shared_ptr<strand> strand_;
  event_handler report_;
  std::unique_ptr<chat_toolset> toolset_;
  std::shared_ptr<engine_session_output> output_;
  std::unique_ptr<engine_session> host_session_;
  std::optional<driver_session> built_in_session_;
  /// Calls whichever of those two is open. Null if neither is.
  actors::session_executor executor_;
  /// The origin of the last client that sent an environment.
  actors::chat_origin origin_;
  /// The settings that the session was opened with.
  settings rules_;
};

/// The actors' handle to a `engine_session_owner`.
class engine_session_handle final : public actors::engine_runner {
 public:
  engine_session_handle(std::shared_ptr<engine_session_owner> state, task on_stopped)
      : state_(std::move(state)), on_stopped_(std::move(on_stopped)) {}

  ~engine_session_handle() override {
    state_->post([on_stopped = std::move(on_stopped_)](engine_session_owner& state) mutable {
      state.stop(std::exchange(on_stopped, nullptr));
    });
  }

  void prepare_turn(transports::chat_record chat, actors::chat_origin from,
                    event_handler report) override {
    state_->post([chat = std::move(chat), from = std::move(from), report = std::move(report)](
                     engine_session_owner& state) { state.prepare_turn(chat, from, report); });
  }

  void end_session() override { state_->post(&engine_session_owner::end_session); }

 private:
  const std::shared_ptr<engine_session_owner> state_;
  task on_stopped_;
};

}  // namespace

std::unique_ptr<actors::engine_runner> make_session_runner(chat_backend& backend, task on_stopped) {
  return std::make_unique<engine_session_handle>(std::make_shared<engine_session_owner>(backend),
                                                 std::move(on_stopped));
}

std::shared_ptr<void> ask_for_models(chat_backend& backend, chat_options options,
                                     actors::chat_origin from, chat_backend::reply done) {
  auto listing = std::make_shared<engine_session_owner>(backend);
  listing->post([options = std::move(options), from = std::move(from), done = std::move(done)](
                    engine_session_owner& state) { state.list_models(options, from, done); });
  return std::make_shared<engine_session_handle>(std::move(listing), nullptr);
}

}  // namespace troupe::services
