// One tool in full, with an example of a call.

#include "apps/troupe/output/content.hpp"
#include "apps/troupe/output/tools.hpp"
#include "apps/troupe/schema/schema.hpp"
#include "protocol/lifecycle/error_context.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

using protocol::json_view;

/// A value as JSON that fits `wanted`, preferably one that the schema itself gives.
std::string example_value(const input_schema& schema, json_view wanted, int depth) {
  for (const auto& example : wanted["examples"].elements())
    return std::string{example.value.text()};
  if (!wanted["default"].empty() && !wanted["default"].is_null())
    return std::string{wanted["default"].text()};
  const auto choices = schema.alternatives(wanted);
  const auto& choice = choices.front().type == "null" ? choices.back() : choices.front();
  if (!choice.literal.empty()) return std::string{choice.literal.text()};
  if (choice.type == "integer" || choice.type == "number")
    return wanted["minimum"].number() ? std::string{wanted["minimum"].text()} : "1";
  if (choice.type == "boolean") return "true";
  if (choice.type == "array")
    return depth > 0 ? '[' + example_value(schema, choice.items, depth - 1) + ']' : "[]";
  if (choice.type != "object") return R"("text")";
  protocol::object_writer object;
  for (const auto& required : wanted["required"].elements())
    if (const auto name = required.value.string(); name && depth > 0)
      object.raw(*name, example_value(schema, wanted["properties"][*name], depth - 1));
  return object.str();
}

std::string example_call(const tool& target, const std::string& command) {
  constexpr int deepest = 4;
  const input_schema schema{target.input_schema};
  auto line = command + ' ' + protocol::shell_word(target.own_name);
  for (const auto& each : schema.properties()) {
    if (!each.required) continue;
    const auto value = spelling(json_view{example_value(schema, each.schema, deepest)});
    // A value that starts with `@` would name a file.
    line += ' ' + protocol::shell_word(each.name) + '=' +
            protocol::shell_word(value.starts_with('@') ? '@' + value : value);
  }
  return protocol::escape_line(line);
}

}  // namespace

std::string tool_details_text(const tool& target, const std::string& command, const style& theme) {
  auto out = signature(target, theme) + '\n' +
             indent(protocol::escape_text(protocol::trim(target.description)), "  ", theme.columns);
  for (const auto& [title, key] :
       {std::pair{"INPUT SCHEMA", "inputSchema"}, std::pair{"OUTPUT SCHEMA", "outputSchema"},
        std::pair{"ANNOTATIONS", "annotations"}})
    if (const auto value = json_view{target.definition}[key]; !value.empty())
      out += '\n' + theme.dim(title) + '\n' + indent(pretty_json(value), "  ");
  return out + '\n' + theme.dim("EXAMPLE") + "\n  " + example_call(target, command) + '\n';
}

}  // namespace troupe::cli
