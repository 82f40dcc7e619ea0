// What Claude Code's settings files say about servers and their tools.

#include "config/hosts/readers/readers.hpp"
#include "config/hosts/tool_rules.hpp"

namespace troupe::configuration {
namespace {

std::vector<server_matcher> read_matchers(const field& list) {
  std::vector<server_matcher> matchers;
  for (const auto& item : list.elements()) {
    auto& matcher = matchers.emplace_back();
    if (const auto name = item.find("serverName")) name->read(matcher.name);
    if (const auto command = item.find("serverCommand")) command->read(matcher.command);
    if (const auto url = item.find("serverUrl")) url->read(matcher.url);
  }
  return matchers;
}

/// A rule is `mcp__SERVER` or `mcp__SERVER__TOOL`, and may have `*`. One about a tool's arguments
/// is applied to the whole tool.
entry_policy permission_rule(const field& rule, bool asks) {
  std::string text;
  rule.read(text);
  text.erase(std::min(text.find('('), text.size()));
  return [text, asks, place = rule.message("")](server_config& entry,
                                                std::vector<std::string>& warnings) {
    const auto server = "mcp__" + qualifier_of(entry);
    const auto patterns = tool_patterns(text == server ? "*" : text, server + "__");
    asks ? deny_tools_that_need_approval(patterns, place, entry, warnings)
         : deny_tools(patterns, entry);
  };
}

}  // namespace

void read_permissions(const field& root, std::vector<entry_policy>& policies) {
  const auto permissions = root.find("permissions");
  for (const std::string_view verb : {"deny", "ask"}) {
    const auto rules = permissions ? permissions->find(verb) : std::nullopt;
    if (!rules) continue;
    for (const auto& rule : rules->elements())
      if (verb == "deny" || rule.value().string().value_or("").starts_with("mcp__"))
        policies.push_back(permission_rule(rule, verb == "ask"));
  }
}

entry_policy refusing_project_servers(const field& holder) {
  return [refuse = switching(names_under(holder, "disabledMcpjsonServers"), false)](
             server_config& entry, std::vector<std::string>& warnings) {
    if (entry.source.ends_with("/.mcp.json")) refuse(entry, warnings);
  };
}

host_contents read_claude_code_settings(const field& root, const std::string& /*project_dir*/) {
  host_contents found{.policies = {refusing_project_servers(root)}};
  if (const auto list = root.find("allowedMcpServers")) found.lists.allowed = read_matchers(*list);
  if (const auto list = root.find("deniedMcpServers")) found.lists.denied = read_matchers(*list);
  found.lists.only_managed = root.value()["allowManagedMcpServersOnly"].is_true();
  read_permissions(root, found.policies);
  return found;
}

}  // namespace troupe::configuration
