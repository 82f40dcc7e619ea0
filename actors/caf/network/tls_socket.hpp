#pragma once

// Connections for CAF's broker, each with a `caf::openssl` session whose handshake is over.
//
// `openssl::publish` and `openssl::remote_actor` would leave the handshake to the broker's thread,
// and in CAF 0.17 that has three faults. The error of one connection stays in OpenSSL's queue and
// ends the next one that reads, so any stranger could cut every connection. A peer that stays
// silent makes the thread spin for ever. And one machine that is down holds up all dialling, and
// the exit.

#include <chrono>
#include <functional>

#include <caf/io/scribe.hpp>

#include <troupe/result.hpp>

#include "protocol/cluster/address.hpp"
#include "transports/cluster/network.hpp"

namespace troupe::network {

/// What `connect_tls` and `accept_tls` both need.
struct socket_context {
  caf::actor_system& system;
  std::chrono::milliseconds timeout;
  /// Both functions return once this descriptor is readable.
  int cancelled;
  const transports::admission_check& admit;
};

/// Blocks until the handshake is over. Fails with `unreachable`.
result<caf::io::scribe_ptr> connect_tls(const socket_context& context,
                                        const protocol::host_and_port& address);

/// Runs until it is cancelled, and gives `take` each caller that has a certificate of the cluster
/// and is not revoked.
void accept_tls(const socket_context& context, int listener,
                const std::function<void(caf::io::scribe_ptr)>& take);

}  // namespace troupe::network
