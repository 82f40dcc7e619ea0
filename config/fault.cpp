#include "config/fault.hpp"

#include <algorithm>

#include "config/formats/field.hpp"
#include "config/values/headers_helper.hpp"
#include "config/values/oauth_fields.hpp"
#include "config/values/placeholders.hpp"
#include "config/values/sandbox_fields.hpp"
#include "config/values/variables.hpp"
#include "protocol/cluster/address.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"
#include "protocol/wire/revisions.hpp"

namespace troupe::configuration {
namespace {

constexpr auto nul_message = "has a NUL character";
constexpr auto url_message = "must be an http:// or https:// address without spaces";

bool has_nul(std::string_view text) {
  return text.find('\0') != std::string_view::npos;
}

bool is_header_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return protocol::is_alphanumeric(c) || protocol::is_one_of(c, "!#$%&'*+-.^_`|~");
  });
}

bool is_http_url(std::string_view url) {
  const auto text = protocol::lower_case(url);
  if (!text.starts_with("http://") && !text.starts_with("https://")) return false;
  const auto host = text.find("//") + 2;
  return text.find_first_not_of("/?#:", host) == host &&
         std::ranges::none_of(text, [](unsigned char c) { return c <= ' '; });
}

bool is_bad_url(const server_config& entry, std::string_view url) {
  const bool unresolved =
      (entry.syntax != value_syntax::literal && url.find("${") != std::string_view::npos) ||
      has_placeholder(entry.syntax, url);
  return !url.empty() && !unresolved && !is_http_url(url);
}

bool in_range(const std::optional<milliseconds>& duration) {
  return !duration || (*duration >= milliseconds{0} && *duration <= max_duration);
}

std::optional<entry_fault> find_stdio_fault(const server_config& entry) {
  // Switching a name off takes nothing more than that.
  if (entry.command.empty() && entry.enabled)
    return entry_fault{"", entry.url.empty() ? R"(needs a "command" or a "url")"
                                             : R"(needs a "command", or another "type")"};
  if (has_nul(entry.command)) return entry_fault{"command", nul_message};
  if (std::ranges::any_of(entry.args, has_nul)) return entry_fault{"args", nul_message};
  if (has_nul(entry.cwd)) return entry_fault{"cwd", nul_message};
  if (has_nul(entry.env_file)) return entry_fault{"envFile", nul_message};
  for (const auto& [name, value] : entry.env) {
    if (has_nul(name) || has_nul(value)) return entry_fault{"env", nul_message};
    if (name.empty() || name.find('=') != std::string_view::npos)
      return entry_fault{"env", "has a name that is empty or holds '='"};
  }
  return std::nullopt;
}

std::optional<entry_fault> find_remote_fault(const server_config& entry) {
  if (entry.url.empty() && entry.enabled) return entry_fault{"", R"(needs a "url")"};
  if (is_bad_url(entry, entry.url)) return entry_fault{"url", url_message};
  if (!entry.bearer_token_variable.empty() && !is_variable_name(entry.bearer_token_variable))
    return entry_fault{"bearerTokenEnvVar", "must be the name of a variable, not its value"};
  for (const auto& [name, value] : entry.headers) {
    if (has_nul(value)) return entry_fault{"headers", nul_message};
    if (&value == headers_helper_of(entry)) continue;
    if (!is_header_name(name)) return entry_fault{"headers", "has a name that HTTP does not allow"};
    if (protocol::trim(value).find_first_of("\r\n") != std::string_view::npos)
      return entry_fault{"headers", "has a line break in " + name};
  }
  return std::nullopt;
}

std::optional<entry_fault> find_grant_fault(const oauth_config& oauth) {
  const auto& grant = oauth.grant;
  const auto lacks = [&](const std::string& what) {
    return entry_fault{"oauth", "needs " + what + " for the grant " + grant};
  };
  const bool has_proof = !oauth.client_secret.empty() || !oauth.private_key.empty();
  if (has_proof && oauth.client_id.empty())
    return entry_fault{"oauth", R"(needs a "clientId" to go with its secret or key)"};
  if (grant.empty() || grant == "authorization_code") return std::nullopt;
  if (grant != "client_credentials" && grant != "jwt_bearer" && grant != "enterprise")
    return entry_fault{"oauth", R"(has a grant that must be "authorization_code", )"
                                R"("client_credentials", "jwt_bearer" or "enterprise")"};
  if (oauth.client_id.empty()) return lacks(R"(a "clientId")");
  if (grant == "client_credentials" && !has_proof)
    return lacks(R"(a "clientSecret" or a "privateKey")");
  if (grant != "client_credentials" && oauth.assertion.empty()) return lacks(R"(an "assertion")");
  if (grant == "enterprise" && oauth.idp_token_url.empty()) return lacks(R"(an "idpTokenUrl")");
  return std::nullopt;
}

std::optional<entry_fault> find_auth_fault(const server_config& entry) {
  if (has_nul(entry.ca_file)) return entry_fault{"caFile", nul_message};
  for (const auto& [key, member, kind] : oauth_values) {
    if (has_nul(entry.oauth.*member)) return entry_fault{"oauth", nul_message};
    if (kind == oauth_value::url && is_bad_url(entry, entry.oauth.*member))
      return entry_fault{"oauth", std::string{"has a value for "} + key + " that " + url_message};
  }
  if (std::ranges::any_of(entry.oauth.scope, [](unsigned char c) { return c < ' ' || c > '~'; }))
    return entry_fault{"oauth",
                       "has a scope that must be ASCII words with plain spaces between them"};
  for (const auto* own : {"client_id", "code_challenge", "code_challenge_method", "redirect_uri",
                          "resource", "response_type", "scope", "state"})
    if (entry.oauth.authorization_params.contains(own))
      return entry_fault{"oauth", std::string{"cannot have \""} + own +
                                      "\" in authorizationParams, because Troupe sets it"};
  const bool is_local = entry.transport == transport_kind::stdio;
  if (is_local && entry.use_oauth && entry.oauth.resource.empty())
    return entry_fault{"auth",
                       R"(needs "resource" in "oauth": the URL whose token the server gets)"};
  // A token must never go to a server that it was not issued for.
  if (!is_local && !entry.oauth.resource.empty())
    return entry_fault{"oauth", R"(can have a "resource" only for a stdio server)"};
  return find_grant_fault(entry.oauth);
}

std::optional<entry_fault> find_confinement_fault(const server_config& entry) {
  constexpr std::size_t most_paths = 200;
  constexpr auto local_message = "is only for a server that Troupe starts with a command";
  const bool is_local = entry.transport == transport_kind::stdio;
  if (entry.sandbox && !is_local) return entry_fault{"sandbox", local_message};
  if (entry.memory_limit && !is_local) return entry_fault{"memoryLimit", local_message};
  if (entry.memory_limit &&
      (*entry.memory_limit < (1ULL << 20) || *entry.memory_limit > (1ULL << 40)))
    return entry_fault{"memoryLimit", "must be from 1 MiB to 1024 GiB"};
  const auto paths = sandbox_paths_of(entry);
  if (paths.size() > most_paths)
    return entry_fault{"sandbox", "has more than " + std::to_string(most_paths) + " paths"};
  if (std::ranges::any_of(paths, has_nul)) return entry_fault{"sandbox", nul_message};
  if (std::ranges::count(paths, "") > 0) return entry_fault{"sandbox", "has an empty path"};
  return std::nullopt;
}

}  // namespace

std::optional<entry_fault> find_fault(const server_config& entry) {
  if (protocol::trim(entry.name).empty()) return entry_fault{"", "needs a name"};
  if (protocol::escape_line(entry.name) != entry.name)
    return entry_fault{"", "has a name with control characters, or one that is not valid UTF-8"};
  if (entry.protocol != "auto" && entry.protocol != "legacy" &&
      entry.protocol != protocol::modern_revision && !protocol::is_legacy_revision(entry.protocol))
    return entry_fault{"protocol", R"(must be "auto", "legacy" or an MCP revision such as ")" +
                                       std::string{protocol::modern_revision} + '"'};
  constexpr auto range_message = "must be from 0 to a year";
  if (!in_range(entry.startup_timeout)) return entry_fault{"startupTimeoutMs", range_message};
  if (!in_range(entry.tool_timeout)) return entry_fault{"toolTimeoutMs", range_message};
  if (!std::ranges::all_of(entry.node, protocol::is_member_name))
    return entry_fault{"node", protocol::member_name_rule};
  if (auto found = find_confinement_fault(entry)) return found;
  if (entry.transport == transport_kind::in_process) return std::nullopt;
  const auto found =
      entry.transport == transport_kind::stdio ? find_stdio_fault(entry) : find_remote_fault(entry);
  return found ? found : find_auth_fault(entry);
}

std::string describe(const entry_fault& found) {
  return std::string{found.key.empty() ? "the entry" : found.key} + " " + found.what;
}

}  // namespace troupe::configuration
