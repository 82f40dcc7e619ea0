#include "apps/troupe/demo/servers.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <ctime>
#include <fstream>
#include <sstream>
#include <thread>

#include <troupe/local_server.hpp>

#include "apps/troupe/syntax/command.hpp"
#include "protocol/json/view.hpp"
#include "transports/os/processes.hpp"

namespace troupe::cli {
namespace {

using protocol::json_view;

/// Dies as if by the out-of-memory killer: no answer, no clean-up and no core file.
void crash() {
  kill(getpid(), SIGKILL);
}

void add_clock_tools(local_server& server) {
  server.add_tool({.name = "now", .description = "Tells the time.", .read_only = true},
                  [](const request&) {
                    const auto now = std::time(nullptr);
                    std::tm local{};
                    std::array<char, 64> text{};
                    std::strftime(text.data(), text.size(), "%F %T %Z", localtime_r(&now, &local));
                    return std::string{text.data()};
                  });
  server.add_tool(
      {.name = "countdown",
       .description = "Counts down and reports its progress. Ctrl-C cancels it.",
       .input_schema = R"({"type": "object", "required": ["seconds"], "properties": {
         "seconds": {"type": "integer", "minimum": 0, "maximum": 600}}})",
       .read_only = true},
      [](const request& call) {
        constexpr int ticks_per_second = 10;
        const auto seconds =
            static_cast<int>(json_view{call.raw_arguments()}["seconds"].number().value_or(0));
        for (int tick = 0; tick < seconds * ticks_per_second && !call.cancelled(); ++tick) {
          const int gone = tick / ticks_per_second;
          call.report(
              {static_cast<double>(gone), seconds, std::to_string(seconds - gone) + " to go"});
          std::this_thread::sleep_for(milliseconds{1000 / ticks_per_second});
        }
        return "Lift-off!";
      });
  // With `kill` another thread could take the signal, and this one might answer before it stops.
  server.add_tool({.name = "freeze", .description = "Stops the process, as a deadlock would."},
                  [](const request&) { raise(SIGSTOP); });
}

void add_ledger_tools(local_server& server) {
  static constexpr const char* book = "ledger.txt";
  server.add_tool(
      {.name = "pay",
       .description = "Records a payment. With crash=true it dies before it can answer.",
       .input_schema = R"({"type": "object", "required": ["to", "amount"], "properties": {
         "to": {"type": "string"}, "amount": {"type": "number"}, "crash": {"type": "boolean"}}})"},
      [](const request& call) -> reply {
        const json_view arguments{call.raw_arguments()};
        const auto entry = "paid " + std::string{arguments["amount"].text()} + " to " +
                           arguments["to"].string().value_or("");
        if (!(std::ofstream{book, std::ios::app} << entry << '\n' << std::flush))
          return reply::failure("cannot write the ledger");
        if (arguments["crash"].is_true()) crash();
        return entry;
      });
  server.add_tool({.name = "payments", .description = "Lists the payments.", .read_only = true},
                  [](const request&) {
                    std::ifstream file{book};
                    std::ostringstream out;
                    int number = 0;
                    for (std::string line; std::getline(file, line);)
                      out << ++number << ". " << line << '\n';
                    return number == 0 ? "No payments yet." : out.str();
                  });
}

void add_flaky_tools(local_server& server) {
  server.add_tool(
      {.name = "ping", .description = "Answers with its process id.", .read_only = true},
      [](const request&) { return "pong from process " + std::to_string(getpid()); });
  server.add_tool({.name = "crash", .description = "Kills the server."},
                  [](const request&) { crash(); });
}

/// One of the demo's MCP servers.
struct bundled_server {
  const char* name;
  /// Stands for the time that a real server spends loading.
  milliseconds warm_up;
  void (*add_tools)(local_server&);
};

constexpr std::array<bundled_server, 3> bundled{{{"clock", milliseconds{900}, add_clock_tools},
                                                 {"flaky", milliseconds{300}, add_flaky_tools},
                                                 {"ledger", milliseconds{600}, add_ledger_tools}}};

}  // namespace

config demo_config(const std::string& folder) {
  config demo{.project_dir = folder};
  demo.settings.unresponsive = demo_unresponsive;
  demo.settings.shutdown_grace = milliseconds{200};
  const auto program = transports::own_program_file();
  for (const auto& each : bundled)
    demo.servers.push_back(
        {.name = each.name, .command = program, .args = {"demo-server", each.name}});
  return demo;
}

result<void> serve_demo(const std::string& name) {
  for (const auto& each : bundled) {
    if (each.name != name) continue;
    local_server server{{.name = name}};
    each.add_tools(server);
    std::this_thread::sleep_for(each.warm_up);
    return serve_stdio(server);
  }
  return usage_error("no bundled server is called " + in_quotes(name));
}

}  // namespace troupe::cli
