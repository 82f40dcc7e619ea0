#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "protocol/launch.hpp"
#include "protocol/oauth/client.hpp"
#include "protocol/oauth/ssrf_policy.hpp"

namespace troupe::oauth {

/// What tells the logins for one URL apart: the configured issuer and client and, for a grant
/// that needs no person, on whose behalf and for what it is used.
std::string login_slot(const oauth_config& config);

/// One login, with all that a refresh needs. Its tokens go only to the issuer and with the client
/// that are recorded here. Times are since 1970.
struct token_record {
  /// Random, and the same through all refreshes.
  std::string login;
  std::string issuer;
  std::string resource;
  std::string token_url;
  std::string revocation_url;
  network_zone innermost = network_zone::internet;
  oauth::client client;
  std::string scope;

  /// Both are empty once the issuer has rejected the login.
  std::string access_token;
  std::string refresh_token;
  std::chrono::milliseconds obtained_at{0};
  std::optional<std::chrono::milliseconds> expires_at;

  /// The key, in PEM, with which tokens are requested; empty without DPoP.
  std::string dpop_key;
  /// Whether the access token is bound to that key. The refresh token may be even if it is not.
  bool is_bound = false;

  /// Takes in an answer that has a token, to a request made at `asked_at`.
  void adopt(protocol::json_view answer, std::chrono::milliseconds asked_at);

  /// With `renews_itself`, it is renewed early even without a refresh token.
  protocol::bearer bearer(bool renews_itself) const;

  std::string text() const;
  static token_record from_text(std::string text);
};

/// What an authorization server said to a form or a registration.
struct issuer_answer {
  /// An object, or empty.
  json_text body;
  /// Its OAuth error code. Empty after success, and after a failure that may pass.
  std::string refusal;
  /// `denied` with a refusal, otherwise `unreachable`. Follows the name of the endpoint.
  std::optional<error> failure;
  /// 0 if there was no answer.
  int status = 0;
  std::string dpop_nonce;
};

/// `secrets` are masked in what the server wrote.
issuer_answer read_issuer_answer(int status, std::string body,
                                 const std::vector<std::string>& secrets);

/// Fails unless the answer holds a token that can go into an `Authorization` header.
result<void> check_token_answer(protocol::json_view answer, bool sent_proof = false);

/// Whether that refusal of a refresh means that the login is over.
bool ends_login(std::string_view refusal, const client& who, const oauth_config& config);

/// Whether a refresh that failed in this way needs a new login, although the old one is kept.
bool calls_for_login(const issuer_answer& answer);

}  // namespace troupe::oauth
