#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "protocol/http/network.hpp"
#include "transports/http/client/dns_resolver.hpp"
#include "transports/io/byte_stream.hpp"

namespace troupe::transports {

/// The reactor, the pool and the resolver that several HTTP clients share.
struct http_context {
  reactor& io;
  /// Runs a task that reads files.
  std::function<void(std::function<void()>)> offload;
  dns_resolver names;
};

/// Lets the owner of an HTTP client check and follow the client's new connections.
class dial_observer {
 public:
  /// May refuse an address of the target's host before any is dialled. The addresses that were
  /// checked are the ones that are dialled. Behind a proxy there is nothing to check.
  virtual result<void> check_address(const protocol::ip_address& address) = 0;
  /// The connection to `peer`, which may be the proxy, is ready, and nothing has been sent yet.
  virtual void on_connected(const protocol::ip_address& peer) = 0;
  /// No connection could be made. `cause` does not name the target or the proxy.
  virtual void on_unreachable(const std::string& cause) = 0;

 protected:
  ~dial_observer() = default;
};

/// Makes outgoing connections: it looks up the host, races its addresses, opens a tunnel through a
/// proxy and carries out the TLS handshake. Use it only on the reactor's thread.
class dialer : public std::enable_shared_from_this<dialer> {
 public:
  struct rules {
    protocol::network_policy network;
    std::chrono::milliseconds timeout{0};
    std::size_t max_head_bytes = 0;
    /// May be null.
    dial_observer* observer = nullptr;
  };

  /// An error's message completes "the server ...".
  using handler = std::function<void(result<std::unique_ptr<byte_stream>>)>;

  dialer(std::shared_ptr<http_context> context, rules with)
      : context_(std::move(context)), rules_(std::move(with)) {}

  /// Calls `done` later, unless the returned handle is dropped first.
  std::shared_ptr<void> dial(const protocol::url& target, const std::optional<protocol::url>& proxy,
                             handler done);

 private:
  class attempt;
  using trust_handler = std::function<void(const result<std::shared_ptr<tls_client_context>>&)>;

  void load_trust(trust_handler done);

  std::shared_ptr<http_context> context_;
  rules rules_;
  std::shared_ptr<tls_client_context> trust_;
  std::vector<trust_handler> awaiting_trust_;
};

}  // namespace troupe::transports
