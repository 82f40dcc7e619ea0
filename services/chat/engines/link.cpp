#include "services/chat/engines/link.hpp"

#include "services/chat/engines/setup.hpp"
#include "services/host/runtime/runtime.hpp"
#include "config/secrets/redact.hpp"
#include "protocol/text/text.hpp"

namespace troupe::services {
namespace {

using actors::engine_news;

/// Keeps secrets out of errors, and says how to log in.
class session_output final : public engine_output {
 public:
  using sink = std::function<void(engine_news)>;

  session_output(sink to, std::vector<std::string> secrets, const chat_options& options)
      : to_(std::move(to)),
        secrets_(std::move(secrets)),
        remedy_("To log in, run `troupe chat login --engine " + options.engine +
                (options.account == "default" ? "" : " --account " + options.account) + "`.") {}

  void emit(chat_message message) override {
    if (auto* ended = std::get_if<turn_result>(&message.body);
        ended != nullptr && ended->is_error) {
      for (auto& words : ended->errors) words = configuration::redact(words, secrets_);
      ended->text = configuration::redact(ended->text, secrets_);
      if ((wants_login_ = ended->code == errc::needs_auth)) ended->errors.push_back(remedy_);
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
  const std::string remedy_;
};

/// What a link keeps on its lane.
struct session_bench {
  chat_workshop& shop;
  std::shared_ptr<void> activity;
  /// For the attempt under way.
  session_output::sink report;
  std::unique_ptr<chat_room> room;
  std::shared_ptr<session_output> output;
  std::unique_ptr<engine_session> session;
  /// The last client's that had an environment.
  actors::chat_place place;
  /// Those that the session was opened with.
  settings rules;

  void end_session() {
    if (output) output->close();
    session.reset();
  }

  /// Throws `bad_result`, as `prompt` does.
  void open_session(const chat_workshop::order& wanted, const transports::chat_record* chat) {
    end_session();
    auto [setup, secrets] = prepare_session(wanted, shop).value();
    setup.servers_only = chat != nullptr && !chat->owner.empty();
    if (setup.servers_only) setup.settings.project_settings = false;
    // Listing models needs nothing of the project, and so no trust in it.
    if (chat == nullptr && wanted.options.engine == "opencode" && !setup.settings.project_settings)
      setup.project_dir = setup.account_dir;
    check_trust(wanted.options.engine, setup.project_dir, wanted.configuration,
                shop.owner().outside())
        .value();
    if (chat != nullptr) {
      setup.chat_id = chat->info.id;
      if (!setup.servers_only) setup.instructions = instructions_for(setup, wanted.options.engine);
      setup.servers = room->servers();
      setup.token = secrets.emplace_back(room->token());
      setup.state = chat->engine_state;
      setup.fork = chat->shares_engine_state;
      report(actors::engine_terms{setup.settings.cancel_timeout, setup.settings.idle_timeout,
                                  wanted.configuration.settings.reconnect});
    }
    output = std::make_shared<session_output>(report, std::move(secrets), wanted.options);
    session = wanted.engine->open(std::move(setup), output);
    if (!session) throw std::runtime_error{"it opened no session"};
  }

  void prompt(const actors::engine_task& work) {
    const auto& chat = work.chat.info;
    if (!work.from.environment.empty()) place = work.from;
    place.project = chat.project_dir;
    const auto wanted = shop.order_for(chat.options, place).value();
    if (!room) room = shop.open_room(chat, wanted.configuration);
    const auto& now = wanted.configuration.settings;
    if (room->refresh(wanted.configuration).value() || !session || output->wants_login() ||
        rules.engines != now.engines || rules.accounts != now.accounts)
      open_session(wanted, &work.chat);
    rules = now;
    session->prompt(work.prompt);
  }
};

class lane_link final : public actors::engine_link {
 public:
  lane_link(chat_workshop& shop, std::shared_ptr<lane> calls, std::shared_ptr<void> activity,
            chat_workshop::news_handler on_news)
      : bench_(std::make_shared<session_bench>(session_bench{shop, std::move(activity)})),
        calls_(std::move(calls)),
        on_news_(std::move(on_news)) {}

  ~lane_link() override {
    on_lane([](session_bench& bench) {
      bench.end_session();
      bench.room.reset();
      bench.report = nullptr;
      bench.activity.reset();
    });
  }

  void prompt(std::uint64_t attempt, actors::engine_task work) override {
    on_lane([report = std::bind_front(on_news_, attempt), work = std::move(work)](auto& bench) {
      bench.report = report;
      bench.prompt(work);
    });
  }

  void cancel() override {
    on_lane([](session_bench& bench) {
      if (bench.session) bench.session->cancel();
    });
  }

  void answer(chat_request request, chat_answer answer) override {
    on_lane([request = std::move(request), answer = std::move(answer)](session_bench& bench) {
      if (bench.session) bench.session->answer(request, answer);
    });
  }

  void end_session() override {
    on_lane([](session_bench& bench) { bench.end_session(); });
  }

  void on_lane(std::function<void(session_bench&)> work) const {
    calls_->post([bench = bench_, work = std::move(work)] {
      try {
        work(*bench);
      } catch (const bad_result& failure) {
        bench->report(failure.error());
      } catch (...) {
        const auto cause = protocol::escape_line(protocol::current_exception_message());
        bench->report(error{errc::server_error, "the engine has failed: " + cause});
      }
    });
  }

 private:
  const std::shared_ptr<session_bench> bench_;
  const std::shared_ptr<lane> calls_;
  const chat_workshop::news_handler on_news_;
};

}  // namespace

std::unique_ptr<actors::engine_link> make_engine_link(chat_workshop& shop,
                                                      std::shared_ptr<lane> calls,
                                                      std::shared_ptr<void> activity,
                                                      chat_workshop::news_handler on_news) {
  return std::make_unique<lane_link>(shop, std::move(calls), std::move(activity),
                                     std::move(on_news));
}

std::shared_ptr<void> ask_for_models(chat_workshop& shop, std::shared_ptr<lane> calls,
                                     std::shared_ptr<void> activity, chat_options options,
                                     actors::chat_place from, chat_workshop::reply done) {
  auto link = std::make_shared<lane_link>(shop, std::move(calls), std::move(activity), nullptr);
  link->on_lane([options = std::move(options), from = std::move(from),
                 done = std::move(done)](session_bench& bench) {
    bench.report = [done](const engine_news& news) {
      if (const auto* failure = std::get_if<error>(&news)) done(*failure);
    };
    bench.open_session(bench.shop.order_for(options, from).value(), nullptr);
    bench.session->list_models([done, output = bench.output](std::vector<model_info> models) {
      output->pass_on([&] { done(actors::chat_value{std::move(models)}); });
    });
  });
  return link;
}

result<std::pair<engine_setup, std::vector<std::string>>> prepare_session(
    const chat_workshop::order& wanted, const chat_workshop& shop) {
  const auto& outside = shop.owner().outside();
  auto setup = account_setup(wanted.options, wanted.configuration, outside);
  if (!setup) return setup.error();
  auto secrets = fill_in(*setup, wanted.options, wanted.configuration, outside);
  if (!secrets) return secrets.error();
  return std::pair{std::move(*setup), std::move(*secrets)};
}

}  // namespace troupe::services
