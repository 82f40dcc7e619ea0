#pragma once

#include <unordered_map>

#include "protocol/serving/envelope.hpp"
#include "services/gateway/http/chat_routes.hpp"
#include "services/gateway/http/transport.hpp"

namespace troupe::serving {

/// A gateway's routes, and its sessions. `endpoint.cpp` routes; `posts.cpp` takes MCP's messages.
class http_endpoint final : private transports::http_server_handler, private http_transport_owner {
 public:
  /// Throws `std::system_error` if the socket cannot be watched.
  http_endpoint(gateway_context& context, backend& served, transports::listening_socket bound,
                http_keys keys);

  void set_keys(http_keys keys);
  void follow_settings();

  void stop_accepting() { listener_.stop_accepting(); }
  bool has_open_calls() const;
  void close_clients();
  bool has_unsent_responses() const { return listener_.busy(); }

 private:
  using request = transports::inbound_request;
  using response = transports::outbound_response;
  using client_ptr = std::shared_ptr<http_server_transport>;

  /// A request that has been let in.
  struct admitted_request {
    enum class route : std::uint8_t { health, preflight, metrics, mcp, chats };

    route to = route::mcp;
    authenticator::holder holder;
    std::string server;
    /// Counts the body against its token for as long as any copy is kept.
    std::shared_ptr<void> charge;
  };

  std::optional<response> check_head(const request& head) override;
  void serve(request asked, const exchange_ptr& exchange) override;
  void on_response(int status) override { ++responses_[status]; }
  void on_connection_closed() override { context_.on_client_freed(); }
  void on_warning(const std::string& what) override { backend_.warn(what); }

  void on_parked(http_server_transport& client, std::string state) override;
  void on_ending(http_server_transport& client) override;
  void on_ended(http_server_transport& client) override;

  std::optional<response> admit(const request& head, admitted_request& admitted,
                                protocol::header_list& added) const;
  response metrics() const;
  client_ptr add_client(const admitted_request& from, bool modern);
  client_ptr find_client(const std::string& key, const admitted_request& from, bool modern) const;
  client_ptr find_session(const request& asked, const admitted_request& from,
                          const exchange_ptr& exchange) const;
  bool make_room(const admitted_request& from);

  bool offers(const admitted_request& from) const;
  bool charge(admitted_request& from, std::size_t bytes) const;
  void post(request& asked, admitted_request& from, const exchange_ptr& exchange);
  void post_modern(const request& asked, const json_text& body, const protocol::rpc_message& parts,
                   const admitted_request& from, const exchange_ptr& exchange);
  void post_legacy(const request& asked, const std::vector<protocol::frame>& messages,
                   const admitted_request& from, const exchange_ptr& exchange);
  std::optional<response> throttle(const protocol::rpc_message& message,
                                   const admitted_request& from);

  gateway_context& context_;
  backend& backend_;
  authenticator authenticator_;
  std::map<int, std::uint64_t> responses_;
  std::unordered_map<http_server_transport*, client_ptr> clients_;
  /// Sessions by id, and parked requests by state.
  std::unordered_map<std::string, http_server_transport*> by_key_;
  transports::http_server listener_;
};

/// A JSON-RPC error as a response. `id` is JSON text, or empty.
transports::outbound_response rpc_failure(int status, std::string_view id,
                                          const protocol::rpc_error& reason);

}  // namespace troupe::serving
