#include "protocol/oauth/dpop.hpp"

namespace troupe::oauth {

dpop_signer::dpop_signer(std::string_view key_pem, std::string_view access_token)
    : key_(key_pem),
      public_key_(key_.public_jwk()),
      token_hash_(access_token.empty() ? "" : pkce_challenge(access_token)) {}

std::string dpop_signer::prove(std::string_view method, const protocol::url& target,
                               std::string_view nonce, std::chrono::milliseconds now) const {
  protocol::object_writer claims;
  claims.string("jti", random_token())
      .string("htm", method)
      .string("htu", target.shown())
      .integer("iat", now / std::chrono::seconds{1});
  if (!token_hash_.empty()) claims.string("ath", token_hash_);
  if (!nonce.empty()) claims.string("nonce", nonce);
  return key_.sign(protocol::object_writer{}.string("typ", "dpop+jwt").raw("jwk", public_key_),
                   claims.str());
}

}  // namespace troupe::oauth
