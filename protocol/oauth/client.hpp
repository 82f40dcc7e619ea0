#pragma once

// Who Troupe is to an authorization server, and how it proves that.

#include <chrono>
#include <optional>
#include <string>

#include <troupe/config.hpp>

#include "protocol/oauth/form.hpp"
#include "protocol/oauth/metadata.hpp"

namespace troupe::oauth {

/// Troupe's identity at an authorization server. A configured client's secret is not in here, so
/// that it is never stored.
struct client {
  std::string id;
  std::string secret;
  /// How a secret is sent, if there is one.
  std::string auth_method;

  std::string text() const;
  static client from_text(protocol::json_view object);
};

/// The configured client, else the client ID metadata document if the issuer takes one.
std::optional<client> known_client(const oauth_config& config, const issuer_metadata& issuer);

/// A client that Troupe registered, with the redirect URI and the scope that it was registered for.
struct registration {
  oauth::client client;
  std::string redirect_uri;
  std::string scope;

  std::string text() const;
  static registration from_text(std::string text);
};

std::string registration_request(const issuer_metadata& issuer, std::string_view client_name,
                                 std::string_view redirect_uri, std::string_view scope);
/// The id is empty if the answer has none.
client read_registration(protocol::json_view answer, const issuer_metadata& issuer);

/// A form for an authorization server, with the client's proof added.
struct signed_form {
  form fields;
  /// The `Authorization` header; may be empty.
  std::string authorization;
};

/// `config` supplies the secret or key, and `now` is the time since 1970.
result<signed_form> sign_form(form fields, const client& who, const oauth_config& config,
                              std::string_view issuer, std::chrono::milliseconds now);

}  // namespace troupe::oauth
