#pragma once

#include <string>
#include <string_view>

#include <troupe/result.hpp>

namespace troupe::oauth {

/// 256 random bits, as text that needs no escaping. Throws if the system has none to give.
std::string random_token();

/// The S256 challenge for a PKCE verifier.
std::string pkce_challenge(std::string_view verifier);

/// Signs with what suits the key: RS256, ES256, ES384, ES512 or EdDSA. Fails with `config`.
result<std::string> sign_jwt(std::string_view claims, std::string_view private_key_pem);

/// Who a JWT says that it is about, unverified. For anything else, the text itself.
std::string subject_of(std::string_view jwt);

}  // namespace troupe::oauth
