#pragma once

#include <netinet/in.h>

#include <cstdint>
#include <stdexcept>

namespace troupe::bench {

/// Throws `std::invalid_argument` if there is no such port.
inline sockaddr_in loopback_address(long port) {
  if (port > 65'535) throw std::invalid_argument("the port is above 65535");
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace troupe::bench
