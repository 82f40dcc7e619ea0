#include "config/formats/formats.hpp"
#include "config/hosts/readers/readers.hpp"
#include "config/hosts/tool_rules.hpp"
#include "protocol/http/url.hpp"

namespace troupe::configuration {
namespace {

void run_elsewhere(const field& source, entry_draft& entry) {
  entry.obstacle = "Codex may run it on another machine";
  entry.restriction = source.message(cannot_honour("another machine"));
}

void read_passed_variables(const field& source, entry_draft& entry) {
  for (const auto& element : source.elements()) {
    if (element.value()["source"].is("remote")) run_elsewhere(element, entry);
    element.member_or_self("name").read(entry.passed_variables.emplace_back());
  }
}

void read_codex_environment(const field& source, entry_draft& entry) {
  if (!source.value().is("local")) run_elsewhere(source, entry);
}

bool asks_for_approval(protocol::json_view mode) {
  return !mode.empty() && !mode.is("auto") && !mode.is("approve");
}

void read_approval_mode(const field& source, entry_draft& entry) {
  if (asks_for_approval(source.value()))
    entry.restriction = source.message(cannot_honour("an approval of its calls"));
}

/// Codex has no placeholders. VS Code's behave as these headers do: an unset one is left out.
void read_variable_headers(const field& source, entry_draft& entry) {
  string_map variables;
  source.read(variables);
  for (const auto& [header, variable] : variables)
    entry.headers[header] = "${env:" + variable + '}';
  if (!variables.empty()) entry.syntax = value_syntax::vscode;
}

/// In Codex, as in Troupe, a configured token beats OAuth. So `oauth` changes nothing.
void read_codex_auth(const field& source, entry_draft& entry) {
  if (source.value().is("chatgpt")) {
    source.warn("asks for Codex's ChatGPT session, which Troupe lacks; it uses `troupe login`");
  } else if (source.value().is("ema_auth")) {
    entry.restriction = source.message(cannot_honour("Codex's enterprise login and no other"));
  } else if (!source.value().is("oauth")) {
    source.fail(R"(must be "oauth", "chatgpt" or "ema_auth")");
  }
}

constexpr field_rule<oauth_config> codex_oauth_rules[] = {
    {"client_id", into<&oauth_config::client_id>},
    {"client_secret", into<&oauth_config::client_secret>},
    {"scope", read_scopes},
    {"redirect_uri", into<&oauth_config::redirect_uri>},
    {"auth_server_metadata_url", into<&oauth_config::issuer_metadata_url>},
    {"callback_url", into<&oauth_config::redirect_uri>},
    {"callback_port", read_callback_port},
    {"authorization_server_issuer", into<&oauth_config::issuer>},
};

/// Troupe listens on the port of a loopback callback, so one that has none gets `callback_port`.
void read_codex_oauth(const field& source, entry_draft& entry) {
  read_members<oauth_config>(source, codex_oauth_rules, entry.oauth);
  const auto callback = source.find("callback_url");
  auto address = protocol::parse_url(entry.oauth.redirect_uri);
  if (!callback || !address || address->secure || address->port != 80 || !entry.problem.empty() ||
      !protocol::is_loopback(address->host))
    return;
  const auto port = source.value()["callback_port"].number();
  if (!port)
    return callback->warn("has no port for `troupe login` to listen on; set callback_port");
  address->port = static_cast<std::uint16_t>(*port);
  entry.oauth.redirect_uri = address->text();
}

constexpr field_rule<entry_draft> codex_rules[] = {
    {"command", read_command},
    {"args", read_args},
    {"cwd", into<&server_config::cwd>},
    {"env", into<&server_config::env>},
    {"env_vars", read_passed_variables},
    {"experimental_environment", read_codex_environment},
    {"environment_id", read_codex_environment},
    {"url", read_url},
    {"bearer_token_env_var", into<&server_config::bearer_token_variable>},
    {"bearer_token",
     [](const field& source, entry_draft&) {
       source.fail("is refused, as by Codex; use bearer_token_env_var");
     }},
    {"http_headers", into<&server_config::headers>},
    {"env_http_headers", read_variable_headers},
    {"http_headers_helper", read_headers_helper},
    {"scopes", [](const field& source, entry_draft& entry) { read_scopes(source, entry.oauth); }},
    {"auth", read_codex_auth},
    {"oauth", read_codex_oauth},
    {"oauth_resource", unsupported},
    {"enabled", read_enabled},
    {"enabled_tools", into<&server_config::enabled_tools>},
    {"disabled_tools", into<&server_config::disabled_tools>},
    {"startup_timeout_ms", into<&server_config::startup_timeout>},
    // It beats the one in milliseconds, so it is read last.
    {"startup_timeout_sec", annotation},
    {"tool_timeout_sec",
     [](const field& source, entry_draft& entry) { source.read_seconds(entry.tool_timeout); }},
    {"name", annotation},
    {"required", annotation},
    {"startup_readiness", annotation},
    {"tool_input_schema_max_bytes", annotation},
    {"omit_tools_from", unsupported},
    {"supports_parallel_tool_calls", annotation},
    {"default_tools_approval_mode", read_approval_mode},
    // It adds to `disabled_tools`, so it is read last.
    {"tools", annotation},
};

void finish_codex(const field& source, entry_draft& entry) {
  // The entry is checked next, and only some hosts' entries can have a helper for headers.
  entry.imported_from = "codex";
  if (const auto seconds = source.find("startup_timeout_sec"))
    seconds->read_seconds(entry.startup_timeout);
  if (const auto tools = source.find("tools")) {
    for (const auto& tool : tools->members()) {
      if (!asks_for_approval(tool.value()["approval_mode"])) continue;
      deny_tools({tool.key()}, entry);
      tool.warn(tool_needs_approval);
    }
  }
  const bool is_local = entry.transport == transport_kind::stdio;
  const auto refuse = [&](std::initializer_list<std::string_view> keys, std::string_view what) {
    for (const auto key : keys)
      if (const auto found = source.find(key)) found->fail(what);
  };
  if (is_local) {
    refuse({"bearer_token_env_var", "http_headers", "env_http_headers", "http_headers_helper"},
           "goes only with a url");
  } else {
    refuse({"args", "cwd", "env", "env_vars"}, "goes only with a command");
  }
}

/// A text, or a table that says how to match. A `regex` matches nothing here.
bool meets_requirement(protocol::json_view wanted, const std::string& text) {
  if (wanted["match"].is("prefix")) return text.starts_with(wanted["value"].string().value_or(""));
  return wanted["match"].is("exact") ? wanted["value"].is(text) : wanted.is(text);
}

bool has_identity(protocol::json_view identity, const server_config& entry) {
  if (entry.transport != transport_kind::stdio)
    return meets_requirement(identity["url"], entry.url);
  const auto command = identity["command"];
  if (!command.is_object()) return command.is(entry.command);
  std::size_t count = 0;
  for (const auto& word : command["args"].elements())
    if (count == entry.args.size() || !meets_requirement(word.value, entry.args[count++]))
      return false;
  return count == entry.args.size() && command["executable"].is(entry.command);
}

}  // namespace

host_contents read_codex_requirements(const field& root, const std::string& /*project_dir*/) {
  const auto allowed = root.find("mcp_servers");
  if (!allowed) return {};
  return {.policies = {[text = std::string{allowed->value().text()}](server_config& entry,
                                                                     std::vector<std::string>&) {
            if (!has_identity(protocol::json_view{text}[entry.name]["identity"], entry))
              entry.enabled = false;
          }}};
}

host_contents read_codex(const field& root, const std::string& /*project_dir*/) {
  host_contents found;
  read_entries_under(root, "mcp_servers", {value_syntax::literal, codex_rules, finish_codex},
                     found.entries);
  return found;
}

}  // namespace troupe::configuration
