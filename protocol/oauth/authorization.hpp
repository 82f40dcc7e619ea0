#pragma once

// The part of a login that passes through the browser.

#include <string>

#include "protocol/oauth/challenge.hpp"
#include "protocol/oauth/form.hpp"
#include "protocol/oauth/metadata.hpp"

namespace troupe::oauth {

/// Chooses the scope to ask for. `held` is the scope of the token that the new one replaces.
std::string choose_scope(const oauth_config& config, const challenge_hints& hints,
                         std::string_view held, const resource_metadata& resource,
                         const issuer_metadata& issuer);

/// The parameters of one authorization code flow with PKCE.
struct authorization_request {
  std::string client_id;
  std::string redirect_uri;
  std::string scope;
  std::string resource;
  std::string state;
  std::string verifier;
  /// From `oauth.authorizationParams`.
  string_map more;

  std::string link(const protocol::url& endpoint) const;
  form token_request(std::string code) const;
};

/// Adds the remedy to a failure that may be about the `resource` parameter.
error with_resource_advice(error failure);

/// The fields of the address at which a browser arrived, or of just its query.
form redirect_fields(std::string_view address);

/// The code in a redirect whose `state` was right. Nothing in it counts unless `iss` is right too.
result<std::string> read_redirect(const form& fields, const issuer_metadata& issuer);

}  // namespace troupe::oauth
