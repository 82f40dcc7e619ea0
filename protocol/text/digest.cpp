#include "protocol/text/digest.hpp"

#include <openssl/sha.h>

#include "protocol/text/utf8.hpp"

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
  std::string out;
  for (const auto byte : digest) append_hex(out, byte, 2);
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
