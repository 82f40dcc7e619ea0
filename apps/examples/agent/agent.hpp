#pragma once

// An agent's loop for Anthropic's Messages API, with a typed tool that starts sub-agents.

#include <troupe/troupe.hpp>

/// Sends a request with these `messages` and `tools`, and gives the response.
using model = std::function<troupe::json(const troupe::json& messages, const troupe::json& tools)>;

/// Lets the model call the scope's tools until it has an answer.
inline std::string run_agent(const troupe::scope& agent, const model& ask,
                             const std::string& task) {
  constexpr auto api = troupe::model_api::anthropic;
  troupe::json messages{{{"role", "user"}, {"content", task}}};
  for (int turns = 0; turns < 50 && agent.is_open(); ++turns) {
    const auto tools = agent.tools();
    auto turn = read_turn(api, ask(messages, tool_definitions(api, tools)), tools).value();
    if (turn.calls.empty()) return turn.text;
    for (auto& call : turn.calls)
      call.outcome = agent.call(call.name, call.arguments, {.id = call.id}).get();
    append_turn(messages, turn);
  }
  return "The agent was stopped before it had an answer.";
}

struct delegation {
  std::string task;
  std::vector<std::string> tools{"*"};

  static constexpr troupe::field_spec field_specs[] = {
      {"task", "All that the sub-agent must know."},
      {"tools", "Patterns for the tools that it gets."}};
};

inline troupe::local_server agent_tools(const model& ask) {
  return troupe::local_server{{.name = "agent"}}.add_tool(
      {.name = "delegate", .description = "Has a sub-agent do a task, and gives its answer."},
      [ask](const delegation& asked, const troupe::request& call) {
        // It has its caller's limits and approvals too, and closes with this handle.
        const auto helper = call.caller().value().child({asked.tools, {"agent__delegate"}});
        call.on_cancel([helper] { helper.close(); });
        return run_agent(helper, ask, asked.task);
      });
}
