#pragma once

#include "services/gateway/mcp_session.hpp"
#include "transports/http/server/http_messages.hpp"
#include "transports/io/listening_socket.hpp"
#include "transports/io/tls_server.hpp"

namespace troupe::serving {

/// Everybody who uses one token. A gateway without tokens has one holder, its own user.
struct token_holder : principal {
  /// The SHA-256 of the secret. The secret itself is not kept.
  std::string digest;
  bool chat = false;
  bool admin = false;
  bool metrics = false;
  protocol::rate_limit rate;
  bool revoked = false;
  /// Counts the bodies of its open requests. Null until the first request.
  std::shared_ptr<transports::memory_account> memory;
};

/// The tokens and the certificate of an `http_access`, checked and loaded.
struct http_keys {
  std::optional<std::vector<token_holder>> tokens;
  transports::server_certificate certificate;
};

/// Reads files, so it may block.
result<http_keys> read_http_keys(const http_access& access);

/// Checks the `Host`, the `Origin` and the token or user id of each request.
class authenticator {
 public:
  using holder = std::shared_ptr<token_holder>;

  authenticator(const gateway_settings& settings, const transports::listening_socket& bound);

  /// Marks the holders of tokens that are gone or have changed as revoked.
  void set_tokens(std::optional<std::vector<token_holder>> tokens);

  /// Returns the refusal, if any. For an allowed origin it adds the CORS headers to `response`.
  std::optional<transports::outbound_response> check_host_and_origin(
      const protocol::header_list& request, protocol::header_list& response) const;

  /// The answer to a CORS preflight whose origin has passed that check.
  static transports::outbound_response preflight_response(const protocol::header_list& request);

  /// Null for a token that is missing or unknown or, where there are no tokens, for another user.
  holder identify(const transports::inbound_request& request) const;
  /// The refusal of a request that `identify` does not know.
  transports::outbound_response challenge(const protocol::header_list& request) const;

 private:
  const gateway_settings& settings_;
  protocol::bound_host bound_host_;
  /// Set if no token is needed.
  holder own_user_;
  std::vector<holder> holders_;
};

}  // namespace troupe::serving
