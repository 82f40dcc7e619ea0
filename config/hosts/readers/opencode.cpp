#include "config/formats/formats.hpp"
#include "config/hosts/readers/readers.hpp"
#include "config/hosts/tool_rules.hpp"

namespace troupe::configuration {
namespace {

void read_command_array(const field& source, entry_draft& entry) {
  read_args(source, entry);
  if (entry.args.empty()) return;
  entry.command = entry.args.front();
  entry.args.erase(entry.args.begin());
}

constexpr field_rule<entry_draft> opencode_timeout_rules[] = {
    {"startup", into<&server_config::startup_timeout>},
    {"execution", into<&server_config::tool_timeout>},
    {"request", into<&server_config::tool_timeout>},
    {"catalog", annotation},
};

void read_opencode_timeout(const field& source, entry_draft& entry) {
  if (source.value().is_object())
    return read_members<entry_draft>(source, opencode_timeout_rules, entry);
  // A number limits the start and each request.
  source.read(entry.startup_timeout);
  entry.tool_timeout = entry.startup_timeout;
}

void read_opencode_oauth(const field& source, entry_draft& entry) {
  // `false` only keeps OpenCode from offering a login.
  if (source.value().boolean()) return;
  for (const auto& member : source.value().members())
    if (member.key.text().find('_') != std::string_view::npos)
      return read_snake_case_oauth(source, entry);
  read_oauth(source, entry);
}

constexpr field_rule<entry_draft> opencode_rules[] = {
    {"type", read_type},
    {"command", read_command_array},
    {"cwd", into<&server_config::cwd>},
    {"environment", into<&server_config::env>},
    {"url", read_url},
    {"headers", into<&server_config::headers>},
    {"oauth", read_opencode_oauth},
    {"enabled", read_enabled},
    {"disabled", read_disabled},
    {"timeout", read_opencode_timeout},
    {"protocol", into<&server_config::protocol>},
    {"pool", annotation},
    {"codemode", annotation},
    {"description", annotation},
};

void finish_first_layout(const field& /*source*/, entry_draft& entry) {
  entry.detects_transport = entry.transport == transport_kind::http;
  entry.is_overlay = true;
}

struct tool_rule {
  std::string pattern;
  bool denies = false;
  bool asks = false;
  std::string place;
};

/// OpenCode names a tool `server_tool`, and the last rule that matches it decides. A tool that is
/// allowed after a pattern has denied it stays denied here.
void apply_tool_rule(const tool_rule& rule, server_config& entry,
                     std::vector<std::string>& warnings) {
  const auto patterns = tool_patterns(rule.pattern, qualifier_of(entry) + '_');
  if (patterns.empty()) return;
  // To ask about everything is what each host does, and is left to whichever calls Troupe.
  if (rule.asks && rule.pattern != "*")
    return deny_tools_that_need_approval(patterns, rule.place, entry, warnings);
  if (patterns.front() == "*") {
    entry.disabled_tools.clear();
    entry.enabled_tools = std::vector<std::string>{};
    if (!rule.denies) entry.enabled_tools.reset();
  } else if (rule.denies) {
    deny_tools(patterns, entry);
  } else {
    for (const auto& pattern : patterns) {
      std::erase(entry.disabled_tools, pattern);
      if (entry.enabled_tools) entry.enabled_tools->push_back(pattern);
    }
  }
}

entry_policy read_tool_rules(const field& root) {
  std::vector<tool_rule> rules;
  for (const auto* key : {"tools", "permission"}) {
    const auto section = root.find(key);
    if (!section) continue;
    const auto add = [&](const std::string& pattern, const field& rule) {
      const auto action = rule.value().is_object() ? rule.value()["*"] : rule.value();
      if (!action.empty())
        rules.push_back({pattern, action.is("deny") || !action.boolean().value_or(true),
                         action.is("ask"), rule.message("")});
    };
    if (section->value().is_string()) add("*", *section);
    if (section->value().is_object())
      for (const auto& rule : section->members()) add(rule.key(), rule);
  }
  return [rules](server_config& entry, std::vector<std::string>& warnings) {
    for (const auto& rule : rules) apply_tool_rule(rule, entry, warnings);
  };
}

}  // namespace

host_contents read_opencode(const field& root, const std::string& /*project_dir*/) {
  host_contents found{.policies = {read_tool_rules(root)}};
  const auto mcp = root.find("mcp");
  if (!mcp) return found;
  entry_draft usual;
  if (const auto experimental = root.find("experimental"))
    if (const auto timeout = experimental->find("mcp_timeout")) timeout->read(usual.tool_timeout);
  for (const auto& member : mcp->members()) {
    const bool is_server = member.value()["type"].is_string();
    if (!is_server && member.key() == "servers") {
      read_entries_under(*mcp, "servers", {value_syntax::opencode, opencode_rules}, found.entries);
    } else if (!is_server && member.key() == "timeout") {
      read_opencode_timeout(member, usual);
    } else {
      found.entries.push_back(
          read_entry(member, {value_syntax::opencode, opencode_rules, finish_first_layout}));
    }
  }
  for (auto& entry : found.entries) {
    if (!entry.startup_timeout) entry.startup_timeout = usual.startup_timeout;
    if (!entry.tool_timeout) entry.tool_timeout = usual.tool_timeout;
  }
  return found;
}

}  // namespace troupe::configuration
