// usage: ANTHROPIC_API_KEY=... example-agent MODEL TASK
// Does a task with the project's servers, and asks before each call that may change something.

#include <httplib.h>

#include <iostream>

#include "agent.hpp"

void approve(const troupe::approval_request& asked, const troupe::responder<bool>& answer) {
  if (asked.tool.annotations().read_only) return answer(true);
  std::cout << asked.tool.name << ' ' << asked.arguments.value().dump(-1, ' ', true) << " [y/N]? "
            << std::flush;
  std::string typed;
  answer(std::getline(std::cin, typed) && typed == "y");
}

int main(int count, char** words) try {
  const char* key = std::getenv("ANTHROPIC_API_KEY");
  const char* url = std::getenv("ANTHROPIC_BASE_URL");
  if (count != 3 || key == nullptr) throw std::runtime_error("give a key, a model and a task");
  const model ask = [&](const troupe::json& messages, const troupe::json& tools) {
    httplib::Client client{url != nullptr ? url : "https://api.anthropic.com"};
    client.set_read_timeout(600);
    const troupe::json body{
        {"model", words[1]}, {"max_tokens", 8192}, {"messages", messages}, {"tools", tools}};
    const auto response =
        client.Post("/v1/messages", {{"x-api-key", key}, {"anthropic-version", "2023-06-01"}},
                    body.dump(), "application/json");
    if (!response)
      throw std::runtime_error("no answer from the model: " + to_string(response.error()));
    return troupe::json::parse(response->body);
  };
  auto setup = troupe::load_config(".").value();
  setup.settings.tool_timeout = std::chrono::minutes{20};  // A sub-agent takes its time.
  troupe::host host{std::move(setup)};
  host.connect("agent", agent_tools(ask)).get().value();
  host.wait_ready().get();
  std::cout << run_agent(host.main_scope().child({.approve = approve}), ask, words[2]) << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
