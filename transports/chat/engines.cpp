#include "transports/chat/engines.hpp"

#include "protocol/text/text.hpp"
#include "transports/chat/claude_driver.hpp"
#include "transports/chat/opencode_driver.hpp"
#include "transports/process/find_keeper.hpp"
#include "transports/stdio/connector.hpp"

namespace troupe::transports {
namespace {

/// An engine's lines are JSON, but not JSON-RPC.
void read_engine_line(std::string line, std::size_t /*max_depth*/,
                      std::vector<protocol::frame>& out) {
  protocol::repair_utf8(line);
  auto start = line.substr(0, protocol::lost_frame_context);
  if (auto value = json_text::parse(std::move(line)))
    out.push_back({protocol::frame::kind::message, std::move(*value)});
  else
    out.push_back({protocol::frame::kind::noise, {}, std::move(start)});
}

/// Carries a session's calls to its driver on the reactor's thread.
class driven_session final : public engine_session {
 public:
  driven_session(reactor& io, std::function<std::shared_ptr<engine_driver>()> make) : io_(io) {
    io_.post([driver = driver_, make = std::move(make)] { (*driver = make())->start(); });
  }

  ~driven_session() override {
    io_.post([driver = driver_] { driver->reset(); });
  }

  void prompt(const chat_prompt& prompt) override {
    post([prompt](engine_driver& driver) { driver.prompt(prompt); });
  }

  void cancel() override {
    post([](engine_driver& driver) { driver.cancel(); });
  }

  void answer(const chat_request& request, const chat_answer& answer) override {
    post([request, answer](engine_driver& driver) { driver.answer(request, answer); });
  }

  void list_models(const std::function<void(std::vector<model_info>)>& done) override {
    post([done](engine_driver& driver) { driver.list_models(done); });
  }

 private:
  void post(std::function<void(engine_driver&)> call) {
    io_.post([driver = driver_, call = std::move(call)] {
      if (!(*driver)->has_failed()) call(**driver);
    });
  }

  reactor& io_;
  const std::shared_ptr<std::shared_ptr<engine_driver>> driver_ =
      std::make_shared<std::shared_ptr<engine_driver>>();
};

template <class Driver>
class driven_engine final : public chat_engine {
 public:
  explicit driven_engine(engine_context context) : context_(std::move(context)) {}

  std::unique_ptr<engine_session> open(engine_setup setup,
                                       std::shared_ptr<engine_output> output) override {
    return std::make_unique<driven_session>(
        context_.io, [context = context_, setup = std::move(setup), output = std::move(output)] {
          return std::make_shared<Driver>(context, setup, output);
        });
  }

  login_command login(const engine_setup& setup) override {
    return {{setup.settings.command, "auth", "login"}, Driver::account_variables(setup)};
  }

 private:
  const engine_context context_;
};

}  // namespace

built_in_engines::built_in_engines(reactor& io, std::shared_ptr<memory_budget> budget)
    : io_(io),
      processes_(make_stdio_connector(io, find_keeper(), std::move(budget), read_engine_line)) {}

std::map<std::string, std::shared_ptr<chat_engine>> built_in_engines::adapters() const {
  const engine_context context{io_, processes_};
  return {{"claude", std::make_shared<driven_engine<claude_driver>>(context)},
          {"opencode", std::make_shared<driven_engine<opencode_driver>>(context)}};
}

void built_in_engines::when_drained(std::function<void()> done) const {
  // Behind the tasks that start and end the drivers.
  io_.post([processes = processes_, done = std::move(done)] { processes->when_drained(done); });
}

}  // namespace troupe::transports
