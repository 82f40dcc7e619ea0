#include "config/formats/formats.hpp"
#include "config/hosts/readers/readers.hpp"

namespace troupe::configuration {
namespace {

constexpr auto codex_runs_it_elsewhere = "Codex may run it on another machine";

/// Troupe passes on every variable, so the names need no carrying over.
void read_passed_variables(const field& source, entry_draft& entry) {
  for (const auto& element : source.elements())
    if (element.value()["source"].is("remote")) entry.obstacle = codex_runs_it_elsewhere;
}

void read_codex_environment(const field& source, entry_draft& entry) {
  if (source.value().is("local")) return;
  source.warn("is not carried over: under Troupe this server runs on this machine");
  entry.obstacle = codex_runs_it_elsewhere;
}

/// Codex has no placeholders. VS Code's behave as these headers do: an unset one is left out.
void read_variable_headers(const field& source, entry_draft& entry) {
  string_map variables;
  source.read(variables);
  for (const auto& [header, variable] : variables)
    entry.headers[header] = "${env:" + variable + '}';
  if (!variables.empty()) entry.syntax = value_syntax::vscode;
}

constexpr field_rule<entry_draft> codex_rules[] = {
    {"command", read_command},
    {"args", read_args},
    {"cwd", into<&server_config::cwd>},
    {"env", into<&server_config::env>},
    {"env_vars", read_passed_variables},
    {"experimental_environment", read_codex_environment},
    {"url", read_url},
    {"bearer_token_env_var", into<&server_config::bearer_token_variable>},
    {"bearer_token",
     [](const field& source, entry_draft&) {
       source.fail("is refused, as by Codex; use bearer_token_env_var");
     }},
    {"http_headers", into<&server_config::headers>},
    {"env_http_headers", read_variable_headers},
    {"scopes", [](const field& source, entry_draft& entry) { read_scopes(source, entry.oauth); }},
    {"oauth", read_snake_case_oauth},
    {"oauth_resource", unsupported},
    {"enabled", read_enabled},
    {"enabled_tools", into<&server_config::enabled_tools>},
    {"disabled_tools", into<&server_config::disabled_tools>},
    {"startup_timeout_ms", into<&server_config::startup_timeout>},
    // It beats the one in milliseconds, so it is read last.
    {"startup_timeout_sec", annotation},
    {"tool_timeout_sec",
     [](const field& source, entry_draft& entry) { source.read_seconds(entry.tool_timeout); }},
    {"required", annotation},
    {"supports_parallel_tool_calls", annotation},
    {"default_tools_approval_mode", dropped},
    {"tools", dropped},
};

void finish_codex(const field& source, entry_draft& entry) {
  if (const auto seconds = source.find("startup_timeout_sec"))
    seconds->read_seconds(entry.startup_timeout);
  const bool is_local = entry.transport == transport_kind::stdio;
  const auto refuse = [&](std::initializer_list<std::string_view> keys, std::string_view what) {
    for (const auto key : keys)
      if (const auto found = source.find(key)) found->fail(what);
  };
  if (is_local) {
    refuse({"bearer_token_env_var", "http_headers", "env_http_headers"}, "goes only with a url");
  } else {
    refuse({"args", "cwd", "env", "env_vars"}, "goes only with a command");
  }
}

}  // namespace

host_contents read_codex(const field& root, const std::string& /*project_dir*/) {
  host_contents found;
  read_entries_under(root, "mcp_servers", {value_syntax::literal, codex_rules, finish_codex},
                     found.entries);
  return found;
}

}  // namespace troupe::configuration
