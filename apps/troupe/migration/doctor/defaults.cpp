// Findings about the defaults that protect the user, for entries that were written without them.

#include "apps/troupe/migration/doctor/findings.hpp"
#include "config/resolve.hpp"
#include "config/values/oauth_fields.hpp"
#include "config/values/variables.hpp"
#include "protocol/lifecycle/error_context.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::diagnosis {
namespace {

/// The value itself is not shown, since a match with a variable's name may be chance.
void check_values(const server_config& entry, const string_map& environment,
                  std::vector<finding>& found) {
  if (entry.syntax != value_syntax::troupe) return;
  const auto examine = [&](const std::string& field, const std::string& key,
                           const std::string& text) {
    if (configuration::is_variable_name(text) && environment.contains(text) &&
        !configuration::passes_variable_on(entry, key, text))
      found.push_back({"value_names_variable", false,
                       "the value of " + protocol::escape_line(field + '.' + key) +
                           " is passed as text, though a variable has that name",
                       R"(to pass the variable, as release 1.0 did, write it as "${NAME}")"});
  };
  for (const auto& [key, text] : entry.env) {
    if (configuration::is_literal_env(entry, key)) continue;
    examine("env", key, text);
    if (const auto name = protocol::escape_line(key);
        text.empty() && entry.inherit_env && environment.contains(key))
      found.push_back({"empty_value", false,
                       "env." + name + " is empty, so the server does not inherit that variable",
                       "to pass it on, write \"${" + name + "}\" as the value"});
  }
  if (!entry.literal_headers)
    for (const auto& [key, text] : entry.headers) examine("headers", key, text);
  for (const auto& [key, member, kind] : configuration::oauth_values)
    if (kind == configuration::oauth_value::secret) examine("oauth", key, entry.oauth.*member);
}

void check_issuer(const server_config& entry, std::vector<finding>& found) {
  const auto& oauth = entry.oauth;
  if (oauth.grant.empty() || oauth.grant == "authorization_code" || !oauth.issuer.empty() ||
      !oauth.issuer_metadata_url.empty())
    return;
  found.push_back(
      {"missing_issuer", false,
       "its grant " + protocol::escape_line(oauth.grant) +
           " has no \"issuer\", so its secret goes to no other origin than the server's "
           "until you confirm one",
       "set \"issuer\" in its \"oauth\", or confirm one with `troupe login " +
           protocol::shell_word(protocol::escape_line(entry.name)) + " --issuer URL`"});
}

}  // namespace

std::vector<finding> examine_defaults(const configuration::selected_server& server,
                                      const config& loaded) {
  const auto& entry = server.entry;
  std::vector<finding> found;
  if (!entry.enabled || !entry.problem.empty()) return found;
  const auto environment = loaded.environment.value_or(string_map{});
  const configuration::resolve_context context{loaded.project_dir, environment, {}, server.policy};
  check_values(entry, environment, found);
  check_issuer(entry, found);
  if (server.trusted && server.policy.avoids_project_code)
    found.push_back({"project_code_avoided", false,
                     "it is kept from this folder's code, such as \"" +
                         protocol::escape_line(project_code_of(entry, context).path) + '"',
                     "if it should use that, run `troupe trust --folder`"});
  return found;
}

}  // namespace troupe::cli::diagnosis
