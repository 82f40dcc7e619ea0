#pragma once

#include <unordered_map>

#include "services/gateway/mcp_session.hpp"
#include "transports/http/server/http_messages.hpp"
#include "transports/io/listening_socket.hpp"
#include "transports/io/tls_server.hpp"
#include "transports/os/clocks.hpp"

namespace troupe::serving {

/// Everybody who uses one token. A gateway without tokens has one holder, its own user.
struct token_holder : principal {
  /// The SHA-256 of the secret. The secret itself is not kept.
  std::string digest;
  bool chat = false;
  bool admin = false;
  bool metrics = false;
  protocol::rate_limit rate;
  /// Takes the place of `gateway_settings::calls_per_second`.
  std::optional<std::size_t> calls_per_second;
  bool revoked = false;
  /// For a person who has signed in: when their last token expires, since 1970.
  milliseconds valid_until = milliseconds::max();
  /// Counts the bodies of its open requests. Null until the first request.
  std::shared_ptr<transports::memory_account> memory;

  /// Whether nothing more may be sent on its streams.
  bool has_lapsed() const { return revoked || valid_until <= transports::wall_time(); }
};

/// The tokens and the certificate of an `http_access`, checked and loaded.
struct http_keys {
  std::optional<std::vector<token_holder>> tokens;
  transports::server_certificate certificate;
};

/// Reads files, so it may block.
result<http_keys> read_http_keys(const http_access& access);

class jwt_authenticator;

/// Checks the `Host`, the `Origin` and the token or user id of each request.
class authenticator {
 public:
  using holder = std::shared_ptr<token_holder>;

  /// `on_rights_ended` is called when a person who has signed in loses rights or their last token.
  authenticator(gateway_context& context, const transports::listening_socket& bound,
                std::function<void()> on_rights_ended);
  ~authenticator();

  /// Call it when the context's settings have changed.
  void apply_settings();

  /// Marks the holders of tokens that are gone or have changed as revoked.
  void set_tokens(std::optional<std::vector<token_holder>> tokens);

  /// Returns the refusal, if any. For an allowed origin it adds the CORS headers to `response`.
  std::optional<transports::outbound_response> check_host_and_origin(
      const protocol::header_list& request, protocol::header_list& response) const;

  /// The answer to a CORS preflight whose origin has passed that check.
  static transports::outbound_response preflight_response(const protocol::header_list& request);

  /// Fails for a token that is missing or not valid or, where there are no tokens, for another
  /// user.
  result<holder> identify(const transports::inbound_request& request) const;
  /// The refusal of a request that `identify` has failed.
  transports::outbound_response challenge(const protocol::header_list& request,
                                          const error& failure) const;
  /// Whether the identity provider's newest keys might mend that failure.
  bool may_need_keys(const error& failure) const;
  /// Calls `then` once those have been fetched. False if too many requests wait for that.
  bool after_new_keys(std::function<void()> then);

  /// The answer to a request for the protected resource's metadata.
  transports::outbound_response metadata() const;

 private:
  gateway_context& context_;
  const gateway_settings& settings_;
  const std::function<void()> on_rights_ended_;
  protocol::bound_host bound_host_;
  /// Set if no token is needed.
  holder own_user_;
  /// By digest. The time of a look-up says nothing of a secret, since nobody can choose its digest.
  std::unordered_map<std::string, holder> holders_;
  /// The last `Host` that passed.
  mutable std::optional<std::string> own_host_;
  /// Null without single sign-on, or if its settings are wrong.
  std::unique_ptr<jwt_authenticator> people_;
};

}  // namespace troupe::serving
