// Cursor, VS Code, Devin Desktop (formerly Windsurf) and Cline.

#include "config/formats/confinement.hpp"
#include "config/formats/formats.hpp"
#include "config/hosts/readers/readers.hpp"
#include "config/hosts/tool_rules.hpp"

namespace troupe::configuration {
namespace {

constexpr field_rule<oauth_config> cursor_auth_rules[] = {
    {"CLIENT_ID", into<&oauth_config::client_id>},
    {"CLIENT_SECRET", into<&oauth_config::client_secret>},
    {"scopes", read_scopes},
};

void read_cursor_auth(const field& source, entry_draft& entry) {
  read_members<oauth_config>(source, cursor_auth_rules, entry.oauth);
}

constexpr field_rule<entry_draft> cursor_rules[] = {
    {"type", read_type},
    {"command", read_command},
    {"args", read_args},
    {"cwd", into<&server_config::cwd>},
    {"env", into<&server_config::env>},
    {"envFile", into<&server_config::env_file>},
    {"url", read_url},
    {"headers", into<&server_config::headers>},
    {"auth", read_cursor_auth},
    {"enabled", read_enabled},
    {"disabled", read_disabled},
    {"name", annotation},
    {"description", annotation},
    {"tools", annotation},
};

void read_sandbox_switch(const field& source, entry_draft& entry) {
  bool is_on = false;
  source.read(is_on);
  if (!is_on) return;
  entry.sandbox.emplace();
  entry.obstacle = "it would leave VS Code's sandbox";
}

void read_development_mode(const field& /*source*/, entry_draft& entry) {
  entry.obstacle = "VS Code restarts or debugs it, in development mode";
}

constexpr field_rule<entry_draft> vscode_rules[] = {
    {"type", read_type},
    {"command", read_command},
    {"args", read_args},
    {"cwd", into<&server_config::cwd>},
    {"env", into<&server_config::env>},
    {"envFile", into<&server_config::env_file>},
    {"url", read_url},
    {"headers", into<&server_config::headers>},
    {"oauth", read_oauth},
    {"sandboxEnabled", read_sandbox_switch},
    {"sandbox", annotation},
    {"dev", read_development_mode},
    {"gallery", annotation},
    {"version", annotation},
    {"description", annotation},
};

constexpr field_rule<entry_draft> windsurf_rules[] = {
    {"type", read_type},
    {"transport", read_type},
    {"command", read_command},
    {"args", read_args},
    {"env", into<&server_config::env>},
    {"serverUrl", read_url},
    {"url", read_url},
    {"headers", into<&server_config::headers>},
    {"disabled", read_disabled},
    {"disabledTools", into<&server_config::disabled_tools>},
    {"registry", annotation},
    {"description", annotation},
};

void read_cline_transport(const field& source, entry_draft& entry);

constexpr field_rule<entry_draft> cline_rules[] = {
    {"type", read_type},
    {"transportType", read_type},
    {"transport", read_cline_transport},
    {"command", read_command},
    {"args", read_args},
    {"cwd", into<&server_config::cwd>},
    {"env", into<&server_config::env>},
    {"url", read_url},
    {"headers", into<&server_config::headers>},
    {"disabled", read_disabled},
    {"timeout",
     [](const field& source, entry_draft& entry) { source.read_seconds(entry.tool_timeout); }},
    // The tokens of Cline's own login.
    {"oauth", annotation},
    {"autoApprove", annotation},
    {"alwaysAllow", annotation},
    {"metadata", annotation},
    {"remoteConfigured", annotation},
    {"description", annotation},
};

void read_cline_transport(const field& source, entry_draft& entry) {
  if (!source.value().is_object()) return read_type(source, entry);
  read_members<entry_draft>(source, cline_rules, entry);
  if (!source.value()["command"].empty()) entry.holder = source.value();
}

void finish_cline(const field& /*source*/, entry_draft& entry) {
  if (!entry.has_type && entry.transport == transport_kind::http)
    entry.transport = transport_kind::sse;
}

}  // namespace

host_contents read_cursor(const field& root, const std::string& /*project_dir*/) {
  return {read_entries(root, {value_syntax::cursor, cursor_rules, detect_transport}).drafts};
}

host_contents read_vscode(const field& root, const std::string& /*project_dir*/) {
  host_contents found;
  // In a dev container's file and in the settings, the same object lies deeper.
  auto holder = root;
  for (const auto* key : {"customizations", "vscode", "mcp"})
    if (const auto inner = holder.find(key)) holder = *inner;
  read_entries_under(holder, "servers", {value_syntax::vscode, vscode_rules, detect_transport},
                     found.entries);
  for (auto& entry : found.entries) map_vscode_sandbox(holder, entry);
  if (const auto misplaced = root.find(servers_key))
    misplaced->warn(R"(has no effect in VS Code, which reads "servers")");
  return found;
}

host_contents read_windsurf(const field& root, const std::string& /*project_dir*/) {
  return {read_entries(root, {value_syntax::windsurf, windsurf_rules, detect_transport}).drafts};
}

// Older versions keep their servers in this file too.
host_contents read_devin_settings(const field& root, const std::string& /*project_dir*/) {
  host_contents found;
  read_entries_under(root, servers_key, {value_syntax::windsurf, windsurf_rules, detect_transport},
                     found.entries);
  read_permissions(root, found.policies);
  return found;
}

host_contents read_cline(const field& root, const std::string& /*project_dir*/) {
  return {read_entries(root, {value_syntax::cline, cline_rules, finish_cline}).drafts};
}

}  // namespace troupe::configuration
