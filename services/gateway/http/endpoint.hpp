#pragma once

#include <unordered_map>

#include "services/gateway/http/chat_routes.hpp"
#include "services/gateway/http/client.hpp"
#include "protocol/serving/envelope.hpp"

namespace troupe::serving {

/// A gateway's routes, and its sessions. `endpoint.cpp` routes; `posts.cpp` takes MCP's messages.
class http_endpoint final : private transports::http_service, private http_client_owner {
 public:
  /// Throws `std::system_error` if the socket cannot be watched.
  http_endpoint(gateway_context& context, backend& served, transports::binding bound,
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
  using client_ptr = std::shared_ptr<http_client>;

  /// A request that has been let in.
  struct visit {
    enum class route : std::uint8_t { health, preflight, metrics, mcp, chats };

    route to = route::mcp;
    doorkeeper::holder holder;
    std::string server;
    /// Counts the body against its token for as long as any copy is kept.
    std::shared_ptr<void> charge;
  };

  std::optional<response> screen(const request& head) override;
  void serve(request asked, const exchange_ptr& exchange) override;
  void on_response(int status) override { ++responses_[status]; }
  void on_connection_closed() override { context_.on_departure(); }
  void on_trouble(const std::string& what) override { backend_.warn(what); }

  void on_parked(http_client& client, std::string state) override;
  void on_ending(http_client& client) override;
  void on_ended(http_client& client) override;

  std::optional<response> admit(const request& head, visit& admitted,
                                protocol::header_list& added) const;
  response metrics() const;
  client_ptr add_client(const visit& from, bool modern);
  client_ptr find_client(const std::string& key, const visit& from, bool modern) const;
  client_ptr find_session(const request& asked, const visit& from,
                          const exchange_ptr& exchange) const;
  bool make_room(const visit& from);

  bool offers(const visit& from) const;
  bool charge(visit& from, std::size_t bytes) const;
  void post(request& asked, visit& from, const exchange_ptr& exchange);
  void post_modern(const request& asked, const json_text& body, const protocol::rpc_message& parts,
                   const visit& from, const exchange_ptr& exchange);
  void post_legacy(const request& asked, const std::vector<protocol::frame>& messages,
                   const visit& from, const exchange_ptr& exchange);
  std::optional<response> hold_back(const protocol::rpc_message& message, const visit& from);

  gateway_context& context_;
  backend& backend_;
  doorkeeper door_;
  std::map<int, std::uint64_t> responses_;
  std::unordered_map<http_client*, client_ptr> clients_;
  /// Sessions by id, and parked requests by state.
  std::unordered_map<std::string, http_client*> by_key_;
  transports::http_listener listener_;
};

/// A JSON-RPC error as a response. `id` is JSON text, or empty.
transports::outbound_response rpc_failure(int status, std::string_view id,
                                          const protocol::refusal& reason);

}  // namespace troupe::serving
