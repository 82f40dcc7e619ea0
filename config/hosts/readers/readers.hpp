#pragma once

#include <set>
#include <string>

#include "config/hosts/hosts.hpp"

/// Each is a `host_reader`.
namespace troupe::configuration {

host_contents read_claude_code(const field& root, const std::string& project_dir);
host_contents read_claude_code_settings(const field& root, const std::string& project_dir);
host_contents read_claude_desktop(const field& root, const std::string& project_dir);
host_contents read_cursor(const field& root, const std::string& project_dir);
host_contents read_vscode(const field& root, const std::string& project_dir);
host_contents read_windsurf(const field& root, const std::string& project_dir);
host_contents read_devin_settings(const field& root, const std::string& project_dir);
host_contents read_gemini(const field& root, const std::string& project_dir);
host_contents read_gemini_switches(const field& root, const std::string& project_dir);
host_contents read_gemini_policies(const field& root, const std::string& project_dir);
host_contents read_codex(const field& root, const std::string& project_dir);
host_contents read_codex_requirements(const field& root, const std::string& project_dir);
host_contents read_opencode(const field& root, const std::string& project_dir);
host_contents read_zed(const field& root, const std::string& project_dir);
host_contents read_cline(const field& root, const std::string& project_dir);
host_contents read_omp(const field& root, const std::string& project_dir);
host_contents read_kimi(const field& root, const std::string& project_dir);

/// The list that `parent` has under `key`; empty if it has none.
inline std::set<std::string> names_under(const field& parent, std::string_view key) {
  std::vector<std::string> names;
  if (const auto found = parent.find(key)) found->read(names);
  return {names.begin(), names.end()};
}

/// Sets `enabled` for the servers of these names.
inline entry_policy switching(std::set<std::string> names, bool enabled) {
  return [names = std::move(names), enabled](server_config& entry, std::vector<std::string>&) {
    if (names.contains(entry.name)) entry.enabled = enabled;
  };
}

/// The patterns for the server's own tools that Gemini CLI means by `name`.
std::vector<std::string> gemini_tool_patterns(const std::string& name, const server_config& entry);

/// Adds the rules in `permissions.deny` and `permissions.ask`, as Claude Code and Devin write them.
void read_permissions(const field& root, std::vector<entry_policy>& policies);

/// Switches off the servers of `.mcp.json` that are in the `disabledMcpjsonServers` of `holder`.
entry_policy refusing_project_servers(const field& holder);

}  // namespace troupe::configuration
