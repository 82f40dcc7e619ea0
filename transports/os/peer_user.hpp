#pragma once

#include <sys/types.h>

#include <optional>

namespace troupe::transports {

/// The user who owns the other end of a TCP connection within this machine. Unset if that end is
/// elsewhere, or has been closed.
std::optional<uid_t> tcp_peer_user(int socket);

}  // namespace troupe::transports
