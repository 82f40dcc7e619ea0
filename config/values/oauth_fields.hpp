#pragma once

#include <string>

#include <troupe/config.hpp>

namespace troupe::configuration {

enum class oauth_value : std::uint8_t {
  plain,
  url,
  /// Is read like a value of `env`, so it may be a `!command`.
  secret,
};

struct oauth_field {
  const char* key;
  std::string oauth_config::*member;
  oauth_value kind = oauth_value::plain;
};

/// Every text member of `oauth_config`, for all that reads, writes, checks, masks or hashes one.
inline constexpr oauth_field oauth_values[] = {
    {"grant", &oauth_config::grant},
    {"scope", &oauth_config::scope},
    {"clientId", &oauth_config::client_id},
    {"clientSecret", &oauth_config::client_secret, oauth_value::secret},
    {"privateKey", &oauth_config::private_key, oauth_value::secret},
    {"clientMetadataUrl", &oauth_config::client_metadata_url, oauth_value::url},
    {"issuer", &oauth_config::issuer, oauth_value::url},
    {"authServerMetadataUrl", &oauth_config::issuer_metadata_url, oauth_value::url},
    {"redirectUri", &oauth_config::redirect_uri, oauth_value::url},
    {"assertion", &oauth_config::assertion, oauth_value::secret},
    {"idpTokenUrl", &oauth_config::idp_token_url, oauth_value::url},
    {"idpClientId", &oauth_config::idp_client_id},
    {"idpClientSecret", &oauth_config::idp_client_secret, oauth_value::secret},
    {"resource", &oauth_config::resource, oauth_value::url},
};
// The other two members are `send_resource`, with its padding, and `authorization_params`.
static_assert(sizeof(oauth_config) == std::size(oauth_values) * sizeof(std::string) +
                                          alignof(string_map) + sizeof(string_map));

}  // namespace troupe::configuration
