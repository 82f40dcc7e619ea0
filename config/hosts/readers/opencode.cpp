#include "config/formats/formats.hpp"
#include "config/hosts/readers/readers.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/tools/names.hpp"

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
    {"catalog", annotation},
};

void read_opencode_timeout(const field& source, entry_draft& entry) {
  if (!source.value().is_object()) return source.read(entry.startup_timeout);
  read_members<entry_draft>(source, opencode_timeout_rules, entry);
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
  bool allows = true;
  std::string complaint;
};

/// OpenCode names a tool `server_tool`, and the last rule that matches it decides.
void apply_tool_rule(const tool_rule& rule, server_config& entry,
                     std::vector<std::string>& warnings) {
  auto prefix = entry.name + '_';
  for (char& c : prefix)
    if (!protocol::is_alphanumeric(c) && c != '-') c = '_';
  const auto& pattern = rule.pattern;
  const bool is_exact = pattern.find_first_of("*?") == std::string::npos;
  if (pattern.ends_with('*') && protocol::matches_pattern(pattern, prefix)) {
    entry.disabled_tools.clear();
    entry.enabled_tools = std::vector<std::string>{};
    if (rule.allows) entry.enabled_tools.reset();
  } else if (is_exact && pattern.starts_with(prefix)) {
    const auto tool = pattern.substr(prefix.size());
    std::erase(entry.disabled_tools, tool);
    if (!rule.allows) entry.disabled_tools.push_back(tool);
    if (rule.allows && entry.enabled_tools) entry.enabled_tools->push_back(tool);
  } else if (!is_exact && (pattern.starts_with(prefix) || pattern.starts_with('*')) &&
             std::ranges::count(warnings, rule.complaint) == 0) {
    warnings.push_back(rule.complaint);
  }
}

entry_policy read_tool_rules(const field& root) {
  std::vector<tool_rule> rules;
  for (const auto* key : {"tools", "permission"}) {
    const auto section = root.find(key);
    if (!section || !section->value().is_object()) continue;
    for (const auto& rule : section->members())
      if (!rule.value().is_object())
        rules.push_back({rule.key(), rule.value().boolean().value_or(!rule.value().is("deny")),
                         rule.message("is not carried over: Troupe filters tools by whole names")});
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
