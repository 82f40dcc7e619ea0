#include "services/chat/backend/engine_session_handle.hpp"

#include "protocol/chat/elicitation.hpp"
#include "protocol/chat/records.hpp"
#include "protocol/chat/values.hpp"
#include "protocol/text/text.hpp"
#include "services/chat/backend/instructions.hpp"
#include "services/chat/backend/session_output.hpp"
#include "services/chat/backend/turn_checkpoint_recorder.hpp"
#include "services/chat/engines/built_in_engine_session.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::services {
namespace {

using actors::engine_event;
using event_handler = actors::engine_runner::event_handler;

/// One chat's tools, its engine's session and its checkpoints. Only `post` may be called from
/// outside its strand.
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

  void prepare_turn(const actors::turn_setup& turn, event_handler report,
                    const std::stop_token& stop) {
    const auto& [chat, from, history] = turn;
    report_ = after_checkpoint(std::move(report));
    if (!from.environment.empty()) origin_ = from;
    origin_.project = chat.info.project_dir;
    const auto plan = backend_.plan_session(chat.info.options, origin_).value();
    if (!toolset_)
      toolset_ = backend_.make_toolset(chat.info, chat.owner, plan.configuration, elicitations());
    const auto& now = plan.configuration.settings;
    session_terms terms{now.engines, now.accounts, protocol::write_chat_options(plan.options),
                        obeys_project(plan, backend_.io())};
    const auto offered =
        chat.owner.empty() ? backend_.offered_servers(chat.info) : std::vector<server_config>{};
    if (toolset_->refresh(plan.configuration, offered).value() || !executor_ ||
        output_->wants_login() || terms_ != terms)
      open_session(plan, &turn);
    terms_ = std::move(terms);
    // A token with `allow` must not read or write the project's files through checkpoints.
    if (chat.owner.empty()) {
      auto begun = recorder_.begin(backend_.checkpoints(plan.configuration),
                                   {chat.info.id, chat.info.project_dir}, chat.info.turns, stop);
      if (!begun) {
        turn_result cancelled;
        protocol::mark_failed(cancelled, begun.error());
        return report_(chat_message{.body = std::move(cancelled)});
      }
      if (*begun) report_(std::move(**begun));
    }
    report_(actors::session_ready{executor_});
  }

  void answer_server(const chat_request& request, const chat_answer& answer) {
    if (const auto open = elicitations_.extract(request.id))
      open.mapped()(protocol::elicitation_result(request, answer).value());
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
    recorder_.end();
  }

  /// Stops the session and the tools for good. The backend may be gone once this returns.
  void stop(task on_stopped) {
    end_session();
    toolset_.reset();
    elicitations_.clear();
    report_ = [](const engine_event& /*late*/) {};
    if (on_stopped) std::exchange(on_stopped, nullptr)();
    guard_.reset();
  }

 private:
  /// A change of any of these needs a new session.
  struct session_terms {
    decltype(settings::engines) engines;
    decltype(settings::accounts) accounts;
    std::string options;
    bool obeys_project = false;

    bool operator==(const session_terms&) const = default;
  };

  /// Holds a turn's end back until its second checkpoint is taken. Otherwise an edit that somebody
  /// makes on seeing the result would count as the turn's. The handler runs on any thread.
  event_handler after_checkpoint(event_handler report) {
    return [this, report = std::move(report)](engine_event event) {
      const auto* message = std::get_if<chat_message>(&event);
      if (auto files = message ? turn_checkpoint_recorder::files_named_in(*message)
                               : std::set<std::string>{};
          !files.empty())
        post([files](engine_session_owner& state) { state.recorder_.add_named(files); });
      const bool ends = message != nullptr ? std::holds_alternative<turn_result>(message->body) &&
                                                 message->parent_tool_use_id.empty()
                                           : std::holds_alternative<error>(event);
      if (!ends && held_events_ == 0) return report(std::move(event));
      ++held_events_;
      post([report, ends, event = std::move(event)](engine_session_owner& state) mutable {
        if (auto notice = ends ? state.recorder_.end() : std::nullopt) report(std::move(*notice));
        report(std::move(event));
        --state.held_events_;
      });
    };
  }

  /// Makes the servers' questions requests of the chat.
  serving::elicitation_handler elicitations() {
    return [self = weak_from_this()](const std::string& server, const json_text& params,
                                     std::function<void(json_text)> answer) {
      const auto id = std::string{actors::elicitation_id_prefix} + transports::random_secret();
      const auto post_to_owner = [self](std::function<void(engine_session_owner&)> work) {
        if (const auto owner = self.lock()) owner->post(std::move(work));
      };
      post_to_owner([request = protocol::request_for_elicitation(id, server, params),
                     answer = std::move(answer)](engine_session_owner& state) {
        state.elicitations_.emplace(request.id, answer);
        state.report_(chat_message{.body = request});
      });
      return std::shared_ptr<void>{nullptr, [post_to_owner, id](void*) {
                                     post_to_owner([id](engine_session_owner& state) {
                                       if (state.elicitations_.erase(id) > 0)
                                         state.report_(chat_message{.body = request_closed{id}});
                                     });
                                   }};
    };
  }

  /// `turn` is null for a session that only lists models.
  void open_session(const session_plan& plan, const actors::turn_setup* turn) {
    end_session();
    const auto* chat = turn != nullptr ? &turn->chat : nullptr;
    const auto* built_in = plan.definition();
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
      if (!setup.servers_only)
        setup.instructions = instructions_for(
            setup, built_in != nullptr ? built_in->instructions : instruction_files::all);
      setup.servers = toolset_->servers();
      setup.token = secrets.emplace_back(toolset_->token());
      setup.state = chat->engine_state;
      setup.history = turn->history;
      if (chat->shares_engine_state && !plan.host_engine && !built_in->can_fork)
        setup.state.clear();
      setup.fork = chat->shares_engine_state && !setup.state.empty();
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
    executor_ = [self = shared_from_this()](built_in_engine_session::call work) {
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
  std::optional<built_in_engine_session> built_in_session_;
  /// Calls whichever of those two is open. Null if neither is.
  actors::session_executor executor_;
  /// The origin of the last client that sent an environment.
  actors::chat_origin origin_;
  session_terms terms_;
  turn_checkpoint_recorder recorder_;
  /// Counts the events that wait on the strand. Later ones must queue up behind them.
  std::atomic<int> held_events_ = 0;
  /// The servers' open questions, by the id of their request.
  std::map<std::string, std::function<void(json_text)>> elicitations_;
};

/// The actors' handle to a `engine_session_owner`.
class engine_session_handle final : public actors::engine_runner {
 public:
  engine_session_handle(std::shared_ptr<engine_session_owner> state, task on_stopped)
      : state_(std::move(state)), on_stopped_(std::move(on_stopped)) {}

  ~engine_session_handle() override {
    checkpoint_stop_.request_stop();
    state_->post([on_stopped = std::move(on_stopped_)](engine_session_owner& state) mutable {
      state.stop(std::exchange(on_stopped, nullptr));
    });
  }

  void prepare_turn(actors::turn_setup turn, event_handler report) override {
    checkpoint_stop_ = {};
    state_->post([turn = std::move(turn), report = std::move(report),
                  stop = checkpoint_stop_.get_token()](engine_session_owner& state) {
      state.prepare_turn(turn, report, stop);
    });
  }

  void cancel_checkpoint() override { checkpoint_stop_.request_stop(); }

  void answer_server(chat_request request, chat_answer answer) override {
    state_->post([request = std::move(request), answer = std::move(answer)](
                     engine_session_owner& state) { state.answer_server(request, answer); });
  }

  void end_session() override { state_->post(&engine_session_owner::end_session); }

 private:
  const std::shared_ptr<engine_session_owner> state_;
  task on_stopped_;
  std::stop_source checkpoint_stop_;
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
