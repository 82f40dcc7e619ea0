#include "protocol/chat/permission_rules.hpp"

#include "protocol/chat/values.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::protocol {

permission_rule rule_for(const chat_request& request, remember_scope scope) {
  const auto& reason = request.reason;
  // Being allowed to read a file is not being allowed to read outside the project.
  if (scope == remember_scope::tool)
    return {.tool = request.tool_name,
            .reason = reason.starts_with("external_directory")
                          ? reason
                          : reason.substr(0, reason.find(':'))};
  // A command's description and time limit may differ.
  object_writer input;
  for (const auto& [key, value] : json_view{request.input}.members())
    if (request.tool_name != "Bash" || !(key.is("description") || key.is("timeout")))
      input.raw(string_of(key), value.text());
  return {.tool = request.tool_name, .input = input.finish(), .reason = reason};
}

bool can_be_remembered(const chat_request& request) {
  return request.questions.empty() && request.tool_name != "ExitPlanMode" &&
         request.tool_name != elicitation_tool_name;
}

const permission_rule* find_rule(std::span<const permission_rule> rules,
                                 const chat_request& request) {
  if (rules.empty() || !can_be_remembered(request)) return nullptr;
  const auto for_call = rule_for(request, remember_scope::call);
  const auto for_tool = rule_for(request, remember_scope::tool);
  for (const auto& rule : rules) {
    // Different calls can have one title.
    if (!json_view{rule.input}[title_only_key].empty()) continue;
    const auto& asked = rule.input.empty() ? for_tool : for_call;
    if (rule.tool == asked.tool && rule.reason == asked.reason &&
        rule.input.text() == asked.input.text())
      return &rule;
  }
  return nullptr;
}

}  // namespace troupe::protocol
