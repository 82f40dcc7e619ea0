#pragma once

#include <chrono>

#include <troupe/result.hpp>

#include "protocol/cluster/address.hpp"
#include "transports/os/unique_fd.hpp"

namespace troupe::network {

/// Waits for sockets. All its waits together last at most `limit`, and each ends early once the
/// descriptor `cancelled` is readable.
class deadline_socket_waiter {
 public:
  deadline_socket_waiter(std::chrono::milliseconds limit, int cancelled)
      : limit_(limit), cancelled_(cancelled) {}

  /// `event` is `POLLIN` or `POLLOUT`. Fails with `unreachable`.
  result<void> until(int socket, short event) const;

 private:
  std::chrono::milliseconds limit_;
  std::chrono::steady_clock::time_point end_ = std::chrono::steady_clock::now() + limit_;
  int cancelled_;
};

/// Blocks until it has a connected, non-blocking socket. Each of the host's addresses is tried for
/// up to `limit`. The look-up of those addresses cannot be cancelled.
result<transports::unique_fd> connect_within(const protocol::host_and_port& address,
                                             std::chrono::milliseconds limit, int cancelled);

}  // namespace troupe::network
