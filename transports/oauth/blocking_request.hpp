#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>

#include "protocol/http/fields.hpp"
#include "protocol/http/network.hpp"
#include "protocol/oauth/ssrf_policy.hpp"

namespace troupe::oauth {

/// A short request of a login or a refresh.
struct http_request {
  std::string method = "GET";
  protocol::header_list headers;
  std::string body;
  /// Leaves the response's body unread, because it may be an endless stream.
  bool head_only = false;
};

/// A whole response, whose body is at most 1 MiB.
struct http_response {
  int status = 0;
  protocol::header_list headers;
  std::string body;
  /// Whether a redirect has led to another origin.
  bool foreign = false;
};

/// How one request leaves the machine, and how long it may take. A timeout of zero means none.
struct request_options {
  protocol::network_policy network;
  std::size_t header_bytes = 0;
  std::chrono::milliseconds connect_timeout{0};
  /// Counts from the moment that the connection is ready.
  std::chrono::milliseconds response_timeout{0};
  std::stop_token cancelled;
  /// How long a request that has been sent still waits for its response after a cancellation.
  std::chrono::milliseconds grace{0};
};

/// Sends one request on a new connection, and blocks until it has the response. It follows no
/// redirect. `ssrf` checks the addresses of the target's host, and learns which one answered.
result<http_response> send_blocking(const protocol::url& target, const http_request& request,
                                    const request_options& options, ssrf_policy& ssrf);

}  // namespace troupe::oauth
