#include "protocol/oauth/metadata.hpp"

#include <algorithm>
#include <utility>

#include "protocol/oauth/form.hpp"

namespace troupe::oauth {
namespace {

std::string bare_path(const protocol::url& address) {
  const auto path = address.path();
  return std::string{path.substr(0, path.find_last_not_of('/') + 1)};
}

void add_candidate(std::vector<protocol::url>& candidates, protocol::url base, std::string target) {
  base.target = std::move(target);
  if (std::ranges::count(candidates, base) == 0) candidates.push_back(std::move(base));
}

}  // namespace

std::vector<protocol::url> resource_metadata_urls(const protocol::url& server,
                                                  std::string_view named) {
  const std::string well_known = "/.well-known/oauth-protected-resource";
  std::vector<protocol::url> candidates;
  if (auto given = protocol::resolve_url(server, named); given && !named.empty())
    candidates.push_back(std::move(*given));
  add_candidate(candidates, server, well_known + bare_path(server));
  add_candidate(candidates, server, well_known);
  return candidates;
}

result<resource_metadata> read_resource_metadata(protocol::json_view document,
                                                 const protocol::url& server) {
  resource_metadata found{text_in(document, "resource"),
                          list_in(document, "authorization_servers")};
  found.resource.erase(std::min(found.resource.size(), found.resource.find('#')));
  const auto about = protocol::parse_url(found.resource);
  if (!about || !protocol::same_origin(*about, server) ||
      !(bare_path(server) + '/').starts_with(bare_path(*about) + '/'))
    return error{errc::denied, "its OAuth metadata is about another resource, \"" +
                                   excerpt(found.resource) + "\", so its tokens would be too"};
  if (found.issuers.empty()) found.issuers = {server.origin()};
  for (const auto& scope : list_in(document, "scopes_supported"))
    found.scopes.append(scope).append(" ");
  found.scopes = unite_scopes(found.scopes, {});
  found.wants_dpop = document["dpop_bound_access_tokens_required"].is_true();
  return found;
}

resource_metadata assumed_resource_metadata(const protocol::url& server) {
  return {server.path() == "/" ? server.origin() : server.shown(), {server.origin()}};
}

std::vector<protocol::url> issuer_metadata_urls(const protocol::url& issuer) {
  const auto path = bare_path(issuer);
  std::vector<protocol::url> candidates;
  add_candidate(candidates, issuer, "/.well-known/oauth-authorization-server" + path);
  add_candidate(candidates, issuer, "/.well-known/openid-configuration" + path);
  add_candidate(candidates, issuer, path + "/.well-known/openid-configuration");
  return candidates;
}

bool same_issuer(std::string_view a, std::string_view b) {
  const auto without_root = [](std::string_view issuer) {
    const bool is_root = issuer.ends_with('/') && std::ranges::count(issuer, '/') == 3;
    return issuer.substr(0, issuer.size() - (is_root ? 1 : 0));
  };
  return without_root(a) == without_root(b);
}

result<issuer_metadata> read_issuer_metadata(protocol::json_view document, std::string_view sought,
                                             bool is_configured) {
  // Entra ID and Cognito have PKCE, and do not say so.
  const auto pkce = document["code_challenge_methods_supported"];
  issuer_metadata found{
      text_in(document, "issuer"),
      text_in(document, "authorization_endpoint"),
      text_in(document, "token_endpoint"),
      text_in(document, "registration_endpoint"),
      text_in(document, "revocation_endpoint"),
      list_in(document, "scopes_supported"),
      list_in(document, "token_endpoint_auth_methods_supported"),
      !pkce.is_array() || lists(list_in(document, "code_challenge_methods_supported"), "S256"),
      document["authorization_response_iss_parameter_supported"].is_true(),
      document["client_id_metadata_document_supported"].is_true(),
      lists(list_in(document, "dpop_signing_alg_values_supported"), "ES256")};
  found.keys_url = text_in(document, "jwks_uri");
  if (!found.issuer.empty() && (sought.empty() || same_issuer(found.issuer, sought))) return found;
  if (!is_configured || sought.empty())
    return error{errc::denied, "the metadata of the authorization server " + excerpt(sought) +
                                   " names another issuer, \"" + excerpt(found.issuer) +
                                   "\"; if you trust both, set oauth.issuer to " + excerpt(sought)};
  // Logins and registrations stay under the user's name for it, so it gets nobody else's.
  found.alias = std::exchange(found.issuer, sought);
  return found;
}

issuer_metadata assumed_issuer_metadata(const protocol::url& server) {
  const auto origin = server.origin();
  return {.issuer = origin,
          .authorization_url = origin + "/authorize",
          .token_url = origin + "/token",
          .registration_url = origin + "/register",
          .has_pkce = true};
}

}  // namespace troupe::oauth
