#pragma once

#include <map>

#include "services/gateway/http/endpoint.hpp"
#include "services/gateway/stdio_server_transport.hpp"

namespace troupe::serving {

/// One gateway's clients and their backend, on the reactor's thread.
class gateway_core {
 public:
  using backend_maker = std::function<std::unique_ptr<backend>(gateway_context&)>;
  using outcome_handler = std::function<void(result<void>)>;

  gateway_core(transports::reactor& io, const gateway_options& options,
               const backend_maker& make_backend);
  ~gateway_core();

  void serve(std::uint64_t id, transports::unique_fd input, transports::unique_fd output,
             const client_options& options, const outcome_handler& done);
  void drop(std::uint64_t id);

  result<void> listen(transports::listening_socket bound, http_keys keys);
  void set_keys(http_keys keys);
  void set_settings(gateway_settings settings);
  void offer_chats(const chat_routes_maker& make);
  void share_budgets(transports::client_budgets shared) { context_.budgets = std::move(shared); }
  void count_lost_audit_lines(std::shared_ptr<const std::atomic<std::uint64_t>> lost) {
    context_.lost_audit_lines = std::move(lost);
  }

  void serve_as_host() { context_.serves_host_itself = true; }

  void drain(std::function<void()> done);

 private:
  void go_on_draining();
  void end_all();
  void on_client_freed_memory();
  void trim_later();

  gateway_context context_;
  std::unique_ptr<backend> backend_;
  std::map<std::uint64_t, std::shared_ptr<stdio_server_transport>> stdio_clients_;
  std::unique_ptr<http_endpoint> http_;

  transports::timer drain_poll_;
  protocol::time_point drain_deadline_;
  bool calls_closed_ = false;
  std::vector<std::function<void()>> on_drained_;

  transports::timer trim_;
  std::size_t freed_clients_ = 0;
  bool trimming_ = false;
};

}  // namespace troupe::serving
