#include "services/chat/engines/built_in_engine_session.hpp"

#include <future>

#include "protocol/text/text.hpp"
#include "services/chat/engines/engine_driver.hpp"
#include "transports/process/find_keeper.hpp"
#include "transports/stdio/connector.hpp"

namespace troupe::services {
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

}  // namespace

built_in_engine_session::built_in_engine_session(
    const engine_definition& engine, transports::reactor& io,
    const std::shared_ptr<transports::memory_budget>& budget, engine_setup setup,
    std::shared_ptr<engine_output> output)
    : io_(io),
      process_(transports::make_stdio_connector(io, transports::find_keeper(), budget,
                                                read_engine_line)) {
  if (engine.prepare_account != nullptr) engine.prepare_account(setup);
  io_.post([driver = driver_, context = engine_context{engine, io, process_},
            setup = std::move(setup), output = std::move(output)] {
    *driver = context.engine.make_driver(context, setup, output);
    (*driver)->start();
  });
}

built_in_engine_session::~built_in_engine_session() {
  auto ended = std::make_shared<std::promise<void>>();
  const auto awaited = ended->get_future();
  io_.post([driver = driver_, process = process_, ended = std::move(ended)] {
    driver->reset();
    process->when_drained([ended] { ended->set_value(); });
  });
  awaited.wait();
}

std::function<void(built_in_engine_session::call)> built_in_engine_session::executor() const {
  return [&io = io_, driver = driver_](call work) {
    io.post([driver, work = std::move(work)] {
      if (*driver && !(*driver)->has_failed()) work(**driver);
    });
  };
}

}  // namespace troupe::services
