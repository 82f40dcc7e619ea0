#include "protocol/oauth/crypto.hpp"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "protocol/json/writer.hpp"
#include "protocol/oauth/form.hpp"
#include "protocol/text/base64.hpp"

namespace troupe::oauth {
namespace {

template <class T>
using owned = std::unique_ptr<T, void (*)(T*)>;

unsigned char* bytes_of(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

const unsigned char* bytes_in(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

struct jwt_algorithm {
  const char* name;
  const EVP_MD* digest;
  /// Of each half of an ECDSA signature; otherwise 0.
  int half_bytes;
};

std::optional<jwt_algorithm> algorithm_for(const EVP_PKEY* key) {
  const auto kind = EVP_PKEY_get_base_id(key);
  const auto curve_bits = kind == EVP_PKEY_EC ? EVP_PKEY_get_bits(key) : 0;
  if (kind == EVP_PKEY_RSA) return jwt_algorithm{"RS256", EVP_sha256(), 0};
  if (kind == EVP_PKEY_ED25519) return jwt_algorithm{"EdDSA", nullptr, 0};
  if (curve_bits == 256) return jwt_algorithm{"ES256", EVP_sha256(), 32};
  if (curve_bits == 384) return jwt_algorithm{"ES384", EVP_sha384(), 48};
  if (curve_bits == 521) return jwt_algorithm{"ES512", EVP_sha512(), 66};
  return std::nullopt;
}

/// OpenSSL writes an ECDSA signature in DER, and a JWT wants its two numbers side by side.
std::string side_by_side(std::string_view der, int half_bytes) {
  const auto* start = bytes_in(der);
  const owned<ECDSA_SIG> numbers{d2i_ECDSA_SIG(nullptr, &start, static_cast<long>(der.size())),
                                 ECDSA_SIG_free};
  if (!numbers) return {};
  std::string out(2 * half_bytes, '\0');
  BN_bn2binpad(ECDSA_SIG_get0_r(numbers.get()), bytes_of(out), half_bytes);
  BN_bn2binpad(ECDSA_SIG_get0_s(numbers.get()), bytes_of(out) + half_bytes, half_bytes);
  return out;
}

std::string signature_of(std::string_view text, EVP_PKEY* key, const jwt_algorithm& algorithm) {
  const owned<EVP_MD_CTX> context{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  std::string signature(EVP_PKEY_get_size(key), '\0');
  auto size = signature.size();
  if (!context || EVP_DigestSignInit(context.get(), nullptr, algorithm.digest, nullptr, key) != 1 ||
      EVP_DigestSign(context.get(), bytes_of(signature), &size, bytes_in(text), text.size()) != 1)
    return {};
  signature.resize(size);
  return algorithm.half_bytes != 0 ? side_by_side(signature, algorithm.half_bytes) : signature;
}

}  // namespace

std::string random_token() {
  std::string bytes(32, '\0');
  if (RAND_bytes(bytes_of(bytes), static_cast<int>(bytes.size())) != 1)
    throw bad_result({errc::limit, "the system gave no random numbers"});
  return protocol::base64url(bytes);
}

std::string pkce_challenge(std::string_view verifier) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(bytes_in(verifier), verifier.size(), bytes_of(digest));
  return protocol::base64url(digest);
}

signing_key::signing_key(std::string_view pem) {
  const owned<BIO> source{BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free_all};
  // OpenSSL would otherwise ask at the terminal.
  const auto no_password = [](char*, int, int, void*) { return -1; };
  if (source)
    key_.reset(PEM_read_bio_PrivateKey(source.get(), nullptr, no_password, nullptr), EVP_PKEY_free);
  ERR_clear_error();
}

std::string signing_key::sign(protocol::object_writer header, std::string_view claims) const {
  const auto algorithm = key_ ? algorithm_for(key_.get()) : std::nullopt;
  if (!algorithm) return {};
  const auto text = protocol::base64url(header.string("alg", algorithm->name).str()) + '.' +
                    protocol::base64url(claims);
  const auto signature = signature_of(text, key_.get(), *algorithm);
  ERR_clear_error();
  return signature.empty() ? "" : text + '.' + protocol::base64url(signature);
}

std::string signing_key::public_jwk() const {
  constexpr std::size_t coordinate_bytes = 32;
  // One byte that says "uncompressed", and then both coordinates.
  std::string point(1 + 2 * coordinate_bytes, '\0');
  std::size_t size = 0;
  if (!key_ || EVP_PKEY_get_octet_string_param(key_.get(), OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY,
                                               bytes_of(point), point.size(), &size) != 1)
    return {};
  return protocol::object_writer{}
      .string("kty", "EC")
      .string("crv", "P-256")
      .string("x", protocol::base64url(point.substr(1, coordinate_bytes)))
      .string("y", protocol::base64url(point.substr(1 + coordinate_bytes)))
      .str();
}

std::string make_proof_key() {
  const owned<EVP_PKEY> key{EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free};
  const owned<BIO> sink{BIO_new(BIO_s_mem()), BIO_free_all};
  if (!key || !sink ||
      PEM_write_bio_PrivateKey(sink.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) != 1)
    throw bad_result({errc::limit, "no key could be made for DPoP"});
  char* text = nullptr;
  const auto size = BIO_get_mem_data(sink.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

result<std::string> sign_jwt(std::string_view claims, std::string_view private_key_pem) {
  auto jwt =
      signing_key{private_key_pem}.sign(protocol::object_writer{}.string("typ", "JWT"), claims);
  if (jwt.empty())
    return error{errc::config,
                 "oauth.privateKey is not an unencrypted RSA, EC or Ed25519 key in PEM form"};
  return jwt;
}

bool verify_es256(std::string_view public_key, std::string_view text, std::string_view signature) {
  constexpr int half_bytes = 32;
  if (signature.size() != std::size_t{2} * half_bytes) return false;
  const auto* start = bytes_in(public_key);
  const owned<EVP_PKEY> key{d2i_PUBKEY(nullptr, &start, static_cast<long>(public_key.size())),
                            EVP_PKEY_free};
  const owned<ECDSA_SIG> numbers{ECDSA_SIG_new(), ECDSA_SIG_free};
  const owned<EVP_MD_CTX> context{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  unsigned char* der = nullptr;
  int size = 0;
  if (key && numbers && context && EVP_PKEY_get_base_id(key.get()) == EVP_PKEY_EC &&
      ECDSA_SIG_set0(numbers.get(), BN_bin2bn(bytes_in(signature), half_bytes, nullptr),
                     BN_bin2bn(bytes_in(signature) + half_bytes, half_bytes, nullptr)) == 1)
    size = i2d_ECDSA_SIG(numbers.get(), &der);
  const bool is_valid =
      size > 0 &&
      EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) == 1 &&
      EVP_DigestVerify(context.get(), der, size, bytes_in(text), text.size()) == 1;
  OPENSSL_free(der);
  ERR_clear_error();
  return is_valid;
}

std::string subject_of(std::string_view jwt) {
  const auto after_header = jwt.substr(jwt.find('.') + 1);
  std::string encoded{after_header.substr(0, after_header.find('.'))};
  std::ranges::replace(encoded, '-', '+');
  std::ranges::replace(encoded, '_', '/');
  encoded.append((4 - encoded.size() % 4) % 4, '=');
  const auto claims = read_object(protocol::from_base64(encoded).value_or(""));
  const auto subject = text_in(claims, "sub");
  return subject.empty() ? std::string{jwt}
                         : protocol::json_string(text_in(claims, "iss")) + subject;
}

}  // namespace troupe::oauth
