#include "transports/secret.hpp"

#include <random>

#include "protocol/text/utf8.hpp"

namespace troupe::transports {

std::string mint_secret() {
  std::random_device entropy;
  std::string secret;
  for (int word = 0; word < 4; ++word) protocol::append_hex(secret, entropy(), 8);
  return secret;
}

}  // namespace troupe::transports
