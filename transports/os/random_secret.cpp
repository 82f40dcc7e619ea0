#include "transports/os/random_secret.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "protocol/text/utf8.hpp"

namespace troupe::transports {

std::string random_secret() {
  // `std::random_device` would trust the processor's generator alone.
  std::array<unsigned char, 16> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0)
    throw std::system_error(errno, std::generic_category(), "getentropy");
  std::string secret;
  for (const auto byte : bytes) protocol::append_hex(secret, byte, 2);
  return secret;
}

}  // namespace troupe::transports
