#include "protocol/text/digest.hpp"

#include <array>
#include <stdexcept>

#include <openssl/sha.h>

#include "protocol/text/utf8.hpp"

namespace troupe::protocol {

std::string sha256_hex(std::string_view data) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (SHA256(reinterpret_cast<const unsigned char*>(data.data()), data.size(), digest.data()) ==
      nullptr)
    throw std::runtime_error("OpenSSL offers no SHA-256");
  std::string out;
  for (const auto byte : digest) append_hex(out, byte, 2);
  return out;
}

}  // namespace troupe::protocol
