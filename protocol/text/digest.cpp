#include "protocol/text/digest.hpp"

#include <array>

#include <openssl/sha.h>

#include "protocol/text/utf8.hpp"

namespace troupe::protocol {

std::string sha256_hex(std::string_view data) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  // The calls that replace these load OpenSSL's providers, which a local host never needs.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  SHA256_CTX state{};
  SHA256_Init(&state);
  SHA256_Update(&state, data.data(), data.size());
  SHA256_Final(digest.data(), &state);
#pragma GCC diagnostic pop
  std::string out;
  for (const auto byte : digest) append_hex(out, byte, 2);
  return out;
}

}  // namespace troupe::protocol
