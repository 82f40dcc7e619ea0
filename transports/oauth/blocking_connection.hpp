#pragma once

#include <future>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "transports/http/client/dialer.hpp"
#include "transports/io/timer.hpp"
#include "transports/oauth/blocking_request.hpp"

namespace troupe::oauth {

/// A connection for one OAuth request, with blocking calls that time out and can be cancelled. It
/// runs the dialer and byte stream of MCP requests on a reactor of its own, so names, proxies and
/// TLS behave as they do there.
class blocking_connection final : private transports::dial_observer {
 public:
  /// All arguments must outlive it.
  blocking_connection(const protocol::url& target, const std::optional<protocol::url>& proxy,
                      const request_options& options, ssrf_policy& ssrf);
  ~blocking_connection();

  result<void> open();
  result<void> write(std::string_view bytes);
  /// Appends to `into`. Gives false at the end of the stream.
  result<bool> read(std::string& into);

  /// An error that names the target, the proxy and this cause.
  error unreachable(const std::string& cause) const;

 private:
  /// Runs `step` on the reactor, and again whenever the stream is ready, until it calls `finish`.
  result<void> run(std::function<void()> step);
  void finish(result<void> outcome);
  /// Fails the running call and all later ones.
  void abort(error cause);
  void set_timeout(std::chrono::milliseconds limit);
  void cancel();

  result<void> check_address(const protocol::ip_address& address) override;
  void on_connected(const protocol::ip_address& peer) override;
  void on_unreachable(const std::string& cause) override { abort(unreachable(cause)); }

  const protocol::url& target_;
  const std::optional<protocol::url>& proxy_;
  const request_options& options_;
  ssrf_policy& ssrf_;
  transports::reactor io_;

  // Only the reactor's thread uses these.
  transports::timer timeout_{io_};
  std::shared_ptr<void> dialing_;
  std::unique_ptr<transports::byte_stream> stream_;
  std::function<void()> step_;
  std::optional<std::promise<result<void>>> outcome_;
  std::optional<error> failure_;

  std::optional<std::stop_callback<std::function<void()>>> on_cancel_;
};

}  // namespace troupe::oauth
