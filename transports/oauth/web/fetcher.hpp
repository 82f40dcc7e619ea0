#pragma once

#include <memory>

#include "protocol/http/network.hpp"
#include "protocol/launch.hpp"
#include "protocol/oauth/ssrf_policy.hpp"
#include "transports/oauth/web/exchange.hpp"

namespace troupe::transports {
class tls_client_context;
}

namespace troupe::oauth {

/// What is at stake in a request, from least to most.
enum class sensitivity : std::uint8_t {
  none,     ///< It may go to the server itself even without TLS.
  trust,    ///< The answer says where credentials go.
  secrets,  ///< Its body must not follow a redirect to another origin.
  login,    ///< Once it is sent, a lost answer loses the login, so cancelling waits a little.
};

/// Makes the requests of one login or refresh, by the policy for TLS, proxies and redirects that
/// MCP requests follow too. Blocks.
class fetcher {
 public:
  fetcher(const protocol::launch& server, const flag& cancelled);

  /// The request's own headers never follow a redirect to another origin.
  result<http_response> fetch(protocol::url target, http_request request, sensitivity risk);

  oauth::ssrf_policy ssrf;
  /// For each request, once it is connected.
  std::chrono::milliseconds timeout{30'000};

 private:
  result<http_response> fetch_once(const protocol::url& target, http_request request,
                                   sensitivity risk);
  result<void> open(wire& line, const protocol::url& target,
                    const std::optional<protocol::url>& proxy);

  const protocol::launch& server_;
  const flag& cancelled_;
  std::shared_ptr<transports::tls_client_context> trust_;
};

}  // namespace troupe::oauth
