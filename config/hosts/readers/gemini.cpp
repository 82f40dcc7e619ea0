#include "config/formats/formats.hpp"
#include "config/hosts/readers/readers.hpp"
#include "config/hosts/tool_rules.hpp"
#include "config/values/word_list.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

constexpr field_rule<oauth_config> gemini_oauth_rules[] = {
    {"clientId", into<&oauth_config::client_id>},
    {"clientSecret", into<&oauth_config::client_secret>},
    {"scopes", read_scopes},
    {"redirectUri", into<&oauth_config::redirect_uri>},
    {"issuer", into<&oauth_config::issuer>},
    {"enabled", annotation},
    {"authorizationUrl", unsupported},
    {"tokenUrl", unsupported},
    {"registrationUrl", unsupported},
    {"tokenParamName", unsupported},
    {"audiences", unsupported},
};

void read_gemini_oauth(const field& source, entry_draft& entry) {
  read_members<oauth_config>(source, gemini_oauth_rules, entry.oauth);
}

constexpr field_rule<entry_draft> gemini_rules[] = {
    {"type", read_type},
    {"command", read_command},
    {"args", read_args},
    {"cwd", into<&server_config::cwd>},
    {"env", into<&server_config::env>},
    {"url", read_url},
    // It beats `url` and `type`, so it is read last.
    {"httpUrl", annotation},
    {"headers", into<&server_config::headers>},
    {"timeout", into<&server_config::tool_timeout>},
    {"includeTools", into<&server_config::enabled_tools>},
    {"excludeTools", into<&server_config::disabled_tools>},
    {"oauth", read_gemini_oauth},
    {"trust", annotation},
    {"description", annotation},
    {"tcp", unsupported},
    {"authProviderType", unsupported},
    {"targetAudience", unsupported},
    {"targetServiceAccount", unsupported},
};

void finish_gemini(const field& source, entry_draft& entry) {
  const auto address = source.find("httpUrl");
  if (!address) return detect_transport(source, entry);
  read_url(*address, entry);
  entry.transport = transport_kind::http;
}

std::string gemini_id(std::string_view name) {
  return protocol::lower_case(protocol::trim(name));
}

/// Switches off the servers that are among `names`, or with `is_allowlist` those that are not.
entry_policy barring(const std::set<std::string>& names, bool is_allowlist) {
  std::set<std::string> ids;
  for (const auto& name : names) ids.insert(gemini_id(name));
  return [ids, is_allowlist](server_config& entry, std::vector<std::string>&) {
    if (!ids.empty() && ids.contains(gemini_id(entry.name)) != is_allowlist) entry.enabled = false;
  };
}

constexpr std::string_view gemini_own_tools =
    "run_shell_command,write_file,replace,read_file,read_many_files,list_directory,glob,"
    "grep_search,search_file_content,web_fetch,google_web_search,save_memory,write_todos";

entry_policy excluding_tools(std::set<std::string> names) {
  return [names = std::move(names)](server_config& entry, std::vector<std::string>&) {
    for (const auto& name : names) deny_tools(gemini_tool_patterns(name, entry), entry);
  };
}

/// Gemini CLI starts its servers inside the sandbox that it runs in.
void read_gemini_sandbox(const field& holder, host_contents& found) {
  const auto sandbox = holder.find("sandbox");
  if (!sandbox || !sandbox->value().boolean().value_or(true) ||
      !sandbox->value()["enabled"].boolean().value_or(true))
    return;
  for (auto& entry : found.entries) entry.obstacle = "it would leave Gemini CLI's sandbox";
  found.policies.emplace_back([problem = sandbox->message(cannot_honour("a sandbox"))](
                                  server_config& entry, std::vector<std::string>&) {
    if (entry.transport == transport_kind::stdio && entry.problem.empty()) entry.problem = problem;
  });
}

}  // namespace

// A server's tool goes by its own name or, depending on the version, with the server's before it.
std::vector<std::string> gemini_tool_patterns(const std::string& name, const server_config& entry) {
  auto patterns = tool_patterns(name, "mcp_" + qualifier_of(entry) + '_');
  std::ranges::move(tool_patterns(name, qualifier_of(entry) + "__"), std::back_inserter(patterns));
  if (!name.starts_with("mcp_") && name.find("__") == std::string::npos &&
      name.find('(') == std::string::npos && !name.ends_with("Tool") &&
      !is_listed(name, gemini_own_tools))
    patterns.push_back(name);
  return patterns;
}

host_contents read_gemini(const field& root, const std::string& /*project_dir*/) {
  host_contents found;
  read_entries_under(root, servers_key, {value_syntax::gemini, gemini_rules, finish_gemini},
                     found.entries);
  if (const auto policy = root.find("mcp"))
    found.policies = {barring(names_under(*policy, "allowed"), true),
                      barring(names_under(*policy, "excluded"), false)};
  // Older versions have these two at the top.
  const auto tools = root.find("tools");
  read_gemini_sandbox(root, found);
  found.policies.push_back(excluding_tools(names_under(root, "excludeTools")));
  if (tools) {
    read_gemini_sandbox(*tools, found);
    found.policies.push_back(excluding_tools(names_under(*tools, "exclude")));
  }
  return found;
}

host_contents read_gemini_switches(const field& root, const std::string& /*project_dir*/) {
  std::set<std::string> off;
  for (const auto& member : root.members())
    if (!member.value()["enabled"].boolean().value_or(true)) off.insert(member.key());
  return {.policies = {barring(off, false)}};
}

}  // namespace troupe::configuration
