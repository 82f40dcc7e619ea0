#pragma once

#include <cstdint>
#include <string>

#include <troupe/result.hpp>

#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// A non-blocking listening socket, and the address that it is bound to.
struct listening_socket {
  unique_fd socket;
  /// The host as the user wrote it, in lower case and without brackets.
  std::string host;
  std::uint16_t port = 0;
  bool loopback = false;
};

/// `address` is `HOST:PORT`; looking the name up may block. Fails with `usage`, and with `denied`
/// for an address beyond loopback if there is a `reason_for_loopback`, such as `without tokens`.
result<listening_socket> bind_address(const std::string& address,
                                      const std::string& reason_for_loopback = {});

/// Gives a non-blocking copy of a pipe, socket, terminal or file. Where possible, the flags that
/// other processes share stay as they are. `mode` is `O_RDONLY` or `O_WRONLY`.
result<unique_fd> borrow_descriptor(int fd, int mode);

}  // namespace troupe::transports
