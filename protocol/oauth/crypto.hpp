#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <troupe/result.hpp>

#include "protocol/json/writer.hpp"

struct evp_pkey_st;

namespace troupe::oauth {

/// 256 random bits, as text that needs no escaping. Throws if the system has none to give.
std::string random_token();

/// The S256 challenge for a PKCE verifier, which is also how a DPoP proof names its token.
std::string pkce_challenge(std::string_view verifier);

/// A private key that has been read once, for signing many JWTs.
class signing_key {
 public:
  explicit signing_key(std::string_view pem);

  /// `header` has every member but `alg`. Empty if the key could not be read.
  std::string sign(protocol::object_writer header, std::string_view claims) const;

  /// The public part of a key from `make_proof_key`, as a JWK. Empty for any other.
  std::string public_jwk() const;

 private:
  std::shared_ptr<evp_pkey_st> key_;
};

/// A new P-256 key in PEM. Throws if the system has no random numbers.
std::string make_proof_key();

/// Signs with what suits the key: RS256, ES256, ES384, ES512 or EdDSA. Fails with `config`.
result<std::string> sign_jwt(std::string_view claims, std::string_view private_key_pem);

/// Whether `signature`, as WebCrypto and JWTs write it, is ES256 over `text` by the key whose
/// SubjectPublicKeyInfo in DER is `public_key`.
bool verify_es256(std::string_view public_key, std::string_view text, std::string_view signature);

/// Who a JWT says that it is about, unverified. For anything else, the text itself.
std::string subject_of(std::string_view jwt);

}  // namespace troupe::oauth
