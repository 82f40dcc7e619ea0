#include "config/formats/formats.hpp"
#include "config/hosts/readers/readers.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

constexpr field_rule<oauth_config> gemini_oauth_rules[] = {
    {"clientId", into<&oauth_config::client_id>},
    {"clientSecret", into<&oauth_config::client_secret>},
    {"scopes", read_scopes},
    {"redirectUri", into<&oauth_config::redirect_uri>},
    {"enabled", annotation},
    {"authorizationUrl", unsupported},
    {"tokenUrl", unsupported},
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

}  // namespace

host_contents read_gemini(const field& root, const std::string& /*project_dir*/) {
  host_contents found;
  read_entries_under(root, servers_key, {value_syntax::gemini, gemini_rules, finish_gemini},
                     found.entries);
  if (const auto policy = root.find("mcp"))
    found.policies = {barring(names_under(*policy, "allowed"), true),
                      barring(names_under(*policy, "excluded"), false)};
  return found;
}

host_contents read_gemini_switches(const field& root, const std::string& /*project_dir*/) {
  std::set<std::string> off;
  for (const auto& member : root.members())
    if (!member.value()["enabled"].boolean().value_or(true)) off.insert(member.key());
  return {.policies = {barring(off, false)}};
}

}  // namespace troupe::configuration
