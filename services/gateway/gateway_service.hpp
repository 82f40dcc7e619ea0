#pragma once

#include <map>

#include "services/gateway/http/endpoint.hpp"
#include "services/gateway/stdio_server_transport.hpp"

namespace troupe::serving {

/// The part of a gateway that lives on the reactor's thread. It owns the transports and the session
/// factory, and drains them. See `troupe::gateway` for its methods.
class gateway_service {
 public:
  using factory_maker = std::function<std::unique_ptr<session_factory>(gateway_context&)>;
  using outcome_handler = std::function<void(result<void>)>;

  gateway_service(transports::reactor& io, transports::thread_pool& pool,
                  const gateway_options& options, const factory_maker& make_factory);
  ~gateway_service();

  void serve(std::uint64_t id, transports::unique_fd input, transports::unique_fd output,
             const client_options& options, const outcome_handler& done);
  /// Ends a stdio client at once.
  void drop(std::uint64_t id);

  result<void> listen(transports::listening_socket bound, http_keys keys);
  void set_keys(http_keys keys);
  void set_settings(gateway_settings settings);
  void offer_chats(const chat_routes_maker& make);
  gateway_context& context() { return context_; }

  void drain(std::function<void()> done);

 private:
  void start_tracing();
  void poll_drain();
  void end_all();
  void on_client_freed_memory();
  void trim_later();

  gateway_context context_;
  std::unique_ptr<session_factory> factory_;
  request_auditor auditor_;
  std::map<std::uint64_t, std::shared_ptr<stdio_server_transport>> stdio_clients_;
  std::unique_ptr<http_endpoint> http_;

  transports::timer drain_poll_;
  protocol::time_point drain_deadline_;
  bool calls_closed_ = false;
  /// Until when a drain waits for the collector, once the clients are gone.
  protocol::time_point export_deadline_ = protocol::never;
  std::vector<std::function<void()>> on_drained_;

  transports::timer trim_;
  std::size_t freed_clients_ = 0;
  bool trimming_ = false;
};

}  // namespace troupe::serving
