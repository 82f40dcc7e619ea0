#pragma once

#include <memory>

#include "protocol/launch.hpp"
#include "transports/io/tls_client.hpp"
#include "transports/oauth/blocking_request.hpp"

namespace troupe::oauth {

/// What is at stake in a request, from least to most.
enum class sensitivity : std::uint8_t {
  none,     ///< The request may go to the MCP server itself even without TLS.
  trust,    ///< The response says where credentials will go.
  secrets,  ///< The request's body must not follow a redirect to another origin.
  login,    ///< Losing the response would lose the login, so a cancellation waits a little for it.
};

/// Makes the requests of one login or refresh. It checks each target and each redirect against the
/// SSRF policy, and keeps credentials from other origins. Every call blocks.
class guarded_http_client {
 public:
  /// `server` must outlive this object.
  guarded_http_client(const protocol::launch& server, std::stop_token cancelled);

  /// Follows redirects. The request's own headers never go to another origin.
  result<http_response> fetch(protocol::url target, http_request request, sensitivity risk);

  oauth::ssrf_policy ssrf;
  /// Applies to each request, once it is connected.
  std::chrono::milliseconds timeout{30'000};

 private:
  result<http_response> fetch_once(const protocol::url& target, const http_request& request,
                                   sensitivity risk);

  const protocol::launch& server_;
  const std::stop_token cancelled_;
  /// Held so that the trusted certificates are read once, and not again for each request.
  std::shared_ptr<transports::tls_client_context> trust_;
};

}  // namespace troupe::oauth
