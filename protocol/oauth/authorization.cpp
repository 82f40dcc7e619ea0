#include "protocol/oauth/authorization.hpp"

#include <algorithm>

#include "protocol/oauth/crypto.hpp"
#include "protocol/text/text.hpp"

namespace troupe::oauth {
namespace {

constexpr auto offline_access = "offline_access";

}  // namespace

std::string choose_scope(const oauth_config& config, const challenge_hints& hints,
                         std::string_view held, const resource_metadata& resource,
                         const issuer_metadata& issuer) {
  auto scope = config.scope.empty() ? hints.scope : config.scope;
  if (!hints.further_scope.empty())
    scope = unite_scopes(unite_scopes(scope, held), hints.further_scope);
  if (scope.empty()) scope = resource.scopes;
  if (!covers_scopes(config.scope, offline_access)) scope = without_scope(scope, offline_access);
  // On its own it would take the place of the issuer's default scopes.
  const bool wants_refresh =
      is_interactive(config) && !scope.empty() && lists(issuer.scopes, offline_access);
  return unite_scopes(scope, wants_refresh ? offline_access : "");
}

std::string authorization_request::link(const protocol::url& endpoint) const {
  auto optional = more;
  // Google has no `offline_access` scope, and gives a refresh token only for this.
  const bool is_google = endpoint.host == "accounts.google.com";
  if (is_google) optional.emplace("access_type", "offline");
  // Google and OpenID Connect grant offline access only if they may ask for consent.
  if (is_google || covers_scopes(scope, offline_access)) optional.emplace("prompt", "consent");
  form fields{{"response_type", "code"},
              {"client_id", client_id},
              {"redirect_uri", redirect_uri},
              {"scope", scope},
              {"resource", resource},
              {"state", state},
              {"code_challenge", pkce_challenge(verifier)},
              {"code_challenge_method", "S256"}};
  fields.insert(fields.end(), optional.begin(), optional.end());
  return endpoint.text() + (endpoint.target == endpoint.path() ? '?' : '&') + encode_form(fields);
}

error with_resource_advice(error failure) {
  const auto says = [&](const char* words) {
    return failure.message.find(words) != std::string::npos;
  };
  // Entra ID's codes for this are AADSTS901002 and AADSTS9010010.
  if (says("invalid_target") || says("AADSTS9010") || says("'resource'"))
    failure.message += R"(; if it refuses the "resource" parameter, as Entra ID does, set )"
                       R"("sendResource": false in the entry's "oauth")";
  return failure;
}

form authorization_request::token_request(std::string code) const {
  return {{"grant_type", "authorization_code"},
          {"code", std::move(code)},
          {"redirect_uri", redirect_uri},
          {"code_verifier", verifier},
          {"resource", resource}};
}

form redirect_fields(std::string_view address) {
  address = protocol::trim(address);
  address.remove_prefix(address.find('?') + 1);
  return decode_form(address.substr(0, address.find('#')));
}

result<std::string> read_redirect(const form& fields, const issuer_metadata& issuer) {
  for (const auto& [name, value] : fields)
    if (name == "iss" && value != (issuer.alias.empty() ? issuer.issuer : issuer.alias))
      return error{errc::denied, "the login came back from \"" + excerpt(value) + "\", not from " +
                                     excerpt(issuer.issuer)};
  if (issuer.sends_iss && form_value(fields, "iss").empty())
    return error{errc::denied, "the login came back without the \"iss\" that " +
                                   excerpt(issuer.issuer) + " always sends"};
  if (auto refusal = form_value(fields, "error"); !refusal.empty()) {
    if (const auto detail = form_value(fields, "error_description"); !detail.empty())
      refusal += ": " + detail;
    return error{errc::denied, "the login was refused: " + excerpt(refusal)};
  }
  auto code = form_value(fields, "code");
  if (code.empty()) return error{errc::denied, "the login came back without a code"};
  return code;
}

}  // namespace troupe::oauth
