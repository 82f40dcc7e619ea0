#include "protocol/oauth/sealing.hpp"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <array>
#include <memory>
#include <stdexcept>

#include "protocol/text/base64.hpp"

namespace troupe::oauth {
namespace {

constexpr int nonce_bytes = 12;
constexpr int tag_bytes = 16;

const unsigned char* cipher_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

/// Encrypts or decrypts in place. `message` has the nonce, the tag and the text.
bool run_gcm(std::string& message, std::string_view key, std::string_view purpose, bool encrypts) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> secret{};
  SHA256(cipher_bytes(key), key.size(), secret.data());
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> owner{EVP_CIPHER_CTX_new(),
                                                                              EVP_CIPHER_CTX_free};
  auto* const cipher = owner.get();
  auto* const nonce = reinterpret_cast<unsigned char*>(message.data());
  auto* const tag = nonce + nonce_bytes;
  auto* const text = tag + tag_bytes;
  int size = 0;
  return cipher != nullptr && (!encrypts || RAND_bytes(nonce, nonce_bytes) == 1) &&
         EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), nullptr, secret.data(), nonce,
                           encrypts ? 1 : 0) == 1 &&
         EVP_CipherUpdate(cipher, nullptr, &size, cipher_bytes(purpose),
                          static_cast<int>(purpose.size())) == 1 &&
         EVP_CipherUpdate(cipher, text, &size, text,
                          static_cast<int>(message.size()) - nonce_bytes - tag_bytes) == 1 &&
         (encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_SET_TAG, tag_bytes, tag) == 1) &&
         EVP_CipherFinal_ex(cipher, text + size, &size) == 1 &&
         (!encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, tag_bytes, tag) == 1);
}

}  // namespace

std::string seal(std::string_view plain, std::string_view key, std::string_view purpose) {
  auto message = std::string(nonce_bytes + tag_bytes, '\0').append(plain);
  if (!run_gcm(message, key, purpose, true)) throw std::runtime_error("OpenSSL could not encrypt");
  return protocol::base64(message);
}

std::optional<std::string> unseal(std::string_view sealed, std::string_view key,
                                  std::string_view purpose) {
  auto message = protocol::from_base64(sealed).value_or("");
  if (message.size() < nonce_bytes + tag_bytes || !run_gcm(message, key, purpose, false)) return {};
  return message.substr(nonce_bytes + tag_bytes);
}

}  // namespace troupe::oauth
