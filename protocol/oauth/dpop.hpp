#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "protocol/http/url.hpp"
#include "protocol/oauth/crypto.hpp"

namespace troupe::oauth {

/// Makes the proofs of DPoP (RFC 9449), each of which shows for one request that its sender has the
/// key that a token is bound to.
class dpop_signer {
 public:
  /// `access_token` is empty for requests to the token endpoint.
  explicit dpop_signer(std::string_view key_pem, std::string_view access_token = {});

  /// The value of the `DPoP` header. `nonce` may be empty, and `now` is the time since 1970.
  std::string prove(std::string_view method, const protocol::url& target, std::string_view nonce,
                    std::chrono::milliseconds now) const;

 private:
  signing_key key_;
  std::string public_key_;
  std::string token_hash_;
};

}  // namespace troupe::oauth
