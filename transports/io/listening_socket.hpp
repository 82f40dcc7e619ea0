#pragma once

#include <cstdint>
#include <string>

#include <troupe/result.hpp>

#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// A socket that listens, and does not block.
struct listening_socket {
  unique_fd socket;
  /// As it was written, in lower case and without brackets.
  std::string host;
  std::uint16_t port = 0;
  bool loopback = false;
};

/// `address` is `HOST:PORT`; looking the name up may block. Fails with `usage`, and with `denied`
/// for an address beyond loopback if there is a `reason_for_loopback`, such as `without tokens`.
result<listening_socket> bind_address(const std::string& address,
                                      const std::string& reason_for_loopback = {});

/// A copy of a pipe, socket, terminal or file that does not block, where possible without changing
/// the flags that other processes share. `mode` is `O_RDONLY` or `O_WRONLY`.
result<unique_fd> borrow_descriptor(int fd, int mode);

}  // namespace troupe::transports
