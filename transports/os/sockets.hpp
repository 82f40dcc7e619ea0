#pragma once

// TCP sockets that never block and are closed on exec. A function that gives an empty `unique_fd`
// leaves the cause in `errno`.

#include <sys/socket.h>
#include <sys/uio.h>

#include <chrono>
#include <cstdint>
#include <span>
#include <string>

#include "protocol/http/address.hpp"
#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// Begins to connect. The socket becomes writable when `connect_error` has the outcome.
unique_fd begin_connect(const protocol::ip_address& address, std::uint16_t port);
/// 0 if the socket is connected, `EINPROGRESS` if it is still connecting, or else why it failed.
int connect_error(int socket);

/// Port 0 takes a free port, which `local_port` then tells.
unique_fd listen_on(const protocol::ip_address& address, std::uint16_t port);
unique_fd listen_on(const sockaddr* address, socklen_t size);
std::uint16_t local_port(int socket);
unique_fd accept_connection(int listener);
/// The IP address at the other end, as text; empty if there is none.
std::string peer_address(int socket);

/// Like `writev`, but it neither blocks nor raises SIGPIPE. Over a Unix socket, the descriptor
/// `passed` goes with the first byte, unless it is negative.
ssize_t send_parts(int socket, std::span<const iovec> parts, int passed = -1);

/// What became of the bytes that were written to a TCP socket whose peer has sent its FIN.
struct last_write {
  /// The peer's socket was gone when they came.
  bool was_refused = false;
  /// If it is not zero, the answer is still to come, and is due within this time.
  std::chrono::milliseconds settles_in{0};
};
last_write last_write_of(int socket);

}  // namespace troupe::transports
