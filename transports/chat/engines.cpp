#include "transports/chat/engines.hpp"

#include <filesystem>
#include <future>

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
    out.push_back({protocol::frame::kind::unparsed, {}, std::move(start)});
}

/// Carries a session's calls to its driver on the reactor's thread.
class driver_session final : public engine_session {
 public:
  driver_session(const engine_context& context,
                 std::function<std::shared_ptr<engine_driver>()> make)
      : io_(context.io), process_(context.processes) {
    io_.post([driver = driver_, make = std::move(make)] { (*driver = make())->start(); });
  }

  /// Waits for the process, which writes to its copy of the conversation until it ends.
  ~driver_session() override {
    auto ended = std::make_shared<std::promise<void>>();
    const auto awaited = ended->get_future();
    io_.post([driver = driver_, process = process_, ended = std::move(ended)] {
      driver->reset();
      process->when_drained([ended] { ended->set_value(); });
    });
    awaited.wait();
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
  const std::shared_ptr<connector> process_;
  const std::shared_ptr<std::shared_ptr<engine_driver>> driver_ =
      std::make_shared<std::shared_ptr<engine_driver>>();
};

template <class Driver>
class driver_engine final : public chat_engine {
 public:
  driver_engine(reactor& io, std::shared_ptr<memory_budget> budget)
      : io_(io), budget_(std::move(budget)) {}

  std::unique_ptr<engine_session> open(engine_setup setup,
                                       std::shared_ptr<engine_output> output) override {
    Driver::prepare_account(setup);
    const engine_context context{
        io_, make_stdio_connector(io_, find_keeper(), budget_, read_engine_line)};
    return std::make_unique<driver_session>(
        context, [context, setup = std::move(setup), output = std::move(output)] {
          return std::make_shared<Driver>(context, setup, output);
        });
  }

  login_command login(const engine_setup& setup) override {
    std::filesystem::path program = setup.settings.command;
    if (program.has_parent_path()) program = setup.project_dir / program;
    auto variables = Driver::account_variables(setup);
    variables["PWD"] = setup.account_dir;
    return {{program, "auth", "login"}, std::move(variables), setup.account_dir};
  }

 private:
  reactor& io_;
  const std::shared_ptr<memory_budget> budget_;
};

}  // namespace

std::map<std::string, std::shared_ptr<chat_engine>> built_in_engines(
    reactor& io, const std::shared_ptr<memory_budget>& budget) {
  return {{"claude", std::make_shared<driver_engine<claude_driver>>(io, budget)},
          {"opencode", std::make_shared<driver_engine<opencode_driver>>(io, budget)}};
}

}  // namespace troupe::transports
