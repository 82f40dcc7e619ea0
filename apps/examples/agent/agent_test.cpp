// The unit test of agent.hpp. It starts no process and never sleeps.

#include "agent.hpp"

#include <iostream>
#include <troupe/testing.hpp>

using namespace std::chrono_literals;

/// Calls the tool that the task names, and then answers with what it was told of that call.
troupe::json scripted_model(const troupe::json& messages, const troupe::json& /*tools*/) {
  const auto& last = messages.back()["content"];
  const auto block = last.is_string()
                         ? troupe::json{{"type", "tool_use"},
                                        {"id", "toolu_1"},
                                        {"name", last},
                                        {"input", troupe::json::object()}}
                         : troupe::json{{"type", "text"}, {"text", last[0]["content"].dump()}};
  return {{"type", "message"}, {"role", "assistant"}, {"content", troupe::json::array({block})}};
}

int main() {
  int failures = 0;
  const auto check = [&](const char* what, bool holds) {
    std::cout << (holds ? "ok: " : "FAILED: ") << what << '\n';
    failures += holds ? 0 : 1;
  };
  const auto has = [](const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
  };

  troupe::testing::simulation simulation;
  auto bank = simulation.add_server("bank");
  bank.set_answer("pay", "paid").crash_on("pay");
  auto archive = simulation.add_server("archive");
  archive.set_answer("search", "found").hang_on("search");
  const auto host = simulation.make_host({.servers = {{.name = "archive", .tool_timeout = 90s}}});

  auto told = run_agent(host.main_scope(), scripted_model, "mcp__bank__pay");
  check("after a crash, the model is told that the payment may have run",
        has(told, "may have run"));
  check("the payment is not sent again", bank.calls().size() == 1);

  const auto began = simulation.now();
  told = run_agent(host.main_scope(), scripted_model, "mcp__archive__search");
  check("a call that hangs times out after 90 s",
        has(told, "timed out") && simulation.now() - began == 90s);
  simulation.run();
  check("its server is told to stop", archive.calls().at(0).cancelled);
  return failures;
}
