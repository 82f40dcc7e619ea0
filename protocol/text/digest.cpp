#include "protocol/text/digest.hpp"

#include <openssl/sha.h>

namespace troupe::protocol {

// The calls that replace these load OpenSSL's providers, which a local host never needs.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

std::string sha256_hex(std::string_view data) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_CTX state{};
  SHA256_Init(&state);
  SHA256_Update(&state, data.data(), data.size());
  SHA256_Final(digest.data(), &state);
  constexpr std::string_view digits = "0123456789abcdef";
  std::string out(2 * digest.size(), '0');
  for (std::size_t index = 0; index < digest.size(); ++index) {
    out[2 * index] = digits[digest[index] >> 4U];
    out[2 * index + 1] = digits[digest[index] & 0xfU];
  }
  return out;
}

std::array<unsigned char, SHA_DIGEST_LENGTH> sha1(std::string_view head, std::string_view body) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA_CTX state{};
  SHA1_Init(&state);
  SHA1_Update(&state, head.data(), head.size());
  SHA1_Update(&state, body.data(), body.size());
  SHA1_Final(digest.data(), &state);
  return digest;
}

#pragma GCC diagnostic pop

}  // namespace troupe::protocol
