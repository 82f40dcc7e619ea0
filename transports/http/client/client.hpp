#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/http/cookies.hpp"
#include "transports/http/client/connection_pool.hpp"
#include "transports/http/client/dialer.hpp"
#include "transports/http/client/response_parser.hpp"

namespace troupe::transports {

/// An outgoing request.
struct http_request {
  std::string method;
  protocol::url target;
  protocol::header_list headers;
  /// Credentials, which are left out after a redirect to another origin. `headers` override them.
  protocol::header_list private_headers;
  /// May be null.
  std::shared_ptr<const std::string> body;
};

/// The callbacks of one exchange. Each is called on the reactor's thread, never from inside a call
/// to the client or the exchange, and may drop the exchange.
struct http_handlers {
  /// Gets the final response's head. `other_origin` is null unless a redirect left the origin.
  std::function<void(const response_head&, const protocol::url* other_origin)> on_head;
  std::function<void(std::string_view)> on_body;
  /// A failure is `unreachable` and `not_sent` if no server got the request, and `connection_lost`
  /// if the connection broke after that. Its message completes "the server ...".
  std::function<void(const std::optional<error>& failure)> on_end;
};

/// One request and its response. Dropping it closes the connection, unless the response is over.
class http_exchange {
 public:
  virtual ~http_exchange() = default;

  /// Whether the whole request has been written.
  virtual bool is_request_sent() const = 0;
  /// Whether there is nothing more to read, though handlers may still be due.
  virtual bool is_over() const = 0;
  /// Reads and discards the rest of the response. `on_end` then replaces all the handlers.
  virtual void ignore_rest(std::function<void()> on_end) = 0;
};

/// An HTTP/1.1 client. Each open request has its own connection, so that none waits for another.
/// Use it only on the reactor's thread.
class http_client : public std::enable_shared_from_this<http_client> {
 public:
  http_client(const std::shared_ptr<http_context>& context, const dialer::rules& rules);

  std::shared_ptr<http_exchange> start(http_request request, http_handlers handlers);

  /// While paused, no response is read.
  void set_paused(bool paused);
  /// Call this from `on_body` with the number of messages that it found. A response that is dense
  /// with messages is read in small pieces.
  void count_messages(std::size_t count) { messages_ += count; }
  void drop_idle_connections() { idle_.clear(); }
  void forget_cookies() { cookies_.clear(); }

 private:
  class exchange;

  reactor& io_;
  dialer::rules rules_;
  std::shared_ptr<dialer> dialer_;
  connection_pool idle_;
  protocol::cookie_jar cookies_;
  bool paused_ = false;
  std::size_t messages_ = 0;
  std::vector<std::weak_ptr<exchange>> stalled_;
};

}  // namespace troupe::transports
