#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::commands {
namespace {

std::vector<std::string> complete_scope(const completion_context& context) {
  const auto& typed = context.operands;
  const bool wanted = typed[0] != "list" && typed.size() == (typed[0] == "open" ? 2 : 1);
  if (!wanted || context.shell == nullptr) return {};
  return context.shell->scopes().names();
}

result<void> change_scopes(shell_scope_set& scopes, const invocation& line) {
  const auto action = line.value("ACTION");
  if (line.has("NAME") == (action == "list") || (line.has("PARENT") && action != "open"))
    return usage_error("usage: scope open NAME [PARENT], scope use|close NAME or scope list");
  const auto name = line.value("NAME");
  if (action == "open") return scopes.open(name, line.value("PARENT"));
  if (action == "use") return scopes.use(name);
  if (action == "close") return scopes.close(name);
  return {};
}

result<int> run_scope(command_context& current, const invocation& line) {
  auto& scopes = current.scopes();
  if (const auto changed = change_scopes(scopes, line); !changed) return changed.error();
  const auto theme = current.screen.out_style();
  std::vector<std::string> items;
  std::string text;
  for (const auto& [each, parent] : scopes.members()) {
    const bool in_use = each.name() == scopes.current().name();
    const auto tool_count = each.tools().size();
    protocol::object_writer item;
    item.string("name", each.name());
    if (!parent.empty()) item.string("parent", parent);
    items.push_back(item.raw("current", in_use ? "true" : "false")
                        .integer("toolCount", static_cast<std::int64_t>(tool_count))
                        .str());
    text += (in_use ? "* " : "  ") + theme.bold(protocol::escape_line(each.name())) +
            theme.dim(": " + counted(tool_count, "tool") +
                      (parent.empty() ? "" : ", opened from " + protocol::escape_line(parent))) +
            '\n';
  }
  return current.succeed(R"({"scopes":[)" + join(items, ",") + "]}", text);
}

}  // namespace

command scope() {
  return {
      .name = "scope",
      .summary = "Open, use, close or list scopes: each is one agent's view of the tools",
      .details =
          "A tool that a server adds during a call is hidden from each scope until a call of its\n"
          "own to that server ends. A new scope starts with what its parent sees. `tools`, `call`\n"
          "and Tab work in the scope that is in use.",
      .parameters = {action_operand({"open", "use", "close", "list"}),
                     {"NAME", "", "The scope", arity::optional, complete_scope},
                     {"PARENT", "", "For open. Default: main", arity::optional, complete_scope}},
      .only_in = command_source::shell,
      .run = run_scope};
}

}  // namespace troupe::cli::commands
