#pragma once

#include "protocol/serving/envelope.hpp"
#include "services/gateway/http/chat_routes.hpp"
#include "services/gateway/http/request_auditor.hpp"
#include "services/gateway/http/session_table.hpp"
#include "transports/http/server/route_table.hpp"

namespace troupe::serving {

/// A gateway's HTTP server. `endpoint.cpp` has the route table and admits requests,
/// `mcp_routes.cpp` serves those for `/mcp`, and `admin_routes.cpp` those for `/admin`.
class http_endpoint final : private transports::http_server_handler {
 public:
  /// Throws `std::system_error` if the socket cannot be watched.
  http_endpoint(gateway_context& context, session_factory& factory, request_auditor& auditor,
                transports::listening_socket bound, http_keys keys);

  void set_keys(http_keys keys);
  /// Call it when `gateway_context::settings` has changed.
  void apply_settings();

  void stop_accepting() { listener_.stop_accepting(); }
  bool has_open_calls() const { return sessions_.has_open_calls(); }
  void close_clients();
  bool has_unsent_responses() const { return listener_.busy(); }

 private:
  using request = transports::inbound_request;
  using refusal = std::optional<transports::outbound_response>;

  /// A request that has passed its route's checks.
  struct admitted_request {
    request& http;
    const response_ptr& response;
    /// Null on a public route.
    authenticator::holder holder;
    /// What the path's first wildcard matched. Below `/mcp`, that is the name of the only server.
    std::string server;
  };

  /// What a row of the route table does with its requests.
  struct route_handler {
    void (http_endpoint::*serve)(admitted_request&);
    /// The route's own check of an authenticated request, if it has one.
    refusal (http_endpoint::*check)(const request&, const token_holder&) const = nullptr;
    /// Whether the route needs no token, and answers under any `Host`.
    bool is_public = false;
    /// Whether a refusal is JSON, like the route's other failures, and not plain text.
    bool refuses_in_json = false;
  };

  using route_table = transports::route_table<route_handler>;

  refusal check_head(const request& head) override;
  void serve(request received, const response_ptr& response) override;
  void on_response(int status) override { ++responses_[status]; }
  void on_refused(const request& head, const transports::outbound_response& sent) override;
  void on_connection_closed() override { context_.on_client_freed(); }
  void on_warning(const std::string& what) override { factory_.warn(what); }

  void admit_and_serve(request received, const response_ptr& response, bool may_await_keys);
  void end_lapsed_clients();
  route_table routes() const;
  refusal admit(const request& head, const route_table::match& route,
                result<authenticator::holder>& holder,
                protocol::header_list& response_headers) const;
  static transports::outbound_response in_form_of(const route_table::match& route,
                                                  transports::outbound_response refused);

  std::string address_of(const request& head) const;
  request_record record_of(const request& head, const token_holder* holder) const;
  void refuse(const admitted_request& asked, transports::outbound_response response) const;

  refusal check_json_body(const request& head, const token_holder& holder) const;
  refusal check_metrics_access(const request& head, const token_holder& holder) const;
  refusal check_chat_access(const request& head, const token_holder& holder) const;
  void serve_health(admitted_request& asked);
  void serve_resource_metadata(admitted_request& asked);
  void serve_login(admitted_request& asked);
  void serve_readiness(admitted_request& asked);
  /// Empty if the gateway is ready. Anybody may read it, so it names no server.
  std::string_view why_not_ready() const;
  void serve_metrics(admitted_request& asked);
  void serve_chats(admitted_request& asked);

  refusal check_admin_access(const request& head, const token_holder& holder) const;
  void serve_server_list(admitted_request& asked);
  void serve_server_log(admitted_request& asked);
  void serve_reconnect(admitted_request& asked);
  void serve_copy_list(admitted_request& asked);
  void serve_copy_log(admitted_request& asked);
  void serve_copy_stop(admitted_request& asked);
  /// A callback that answers with a JSON body or a failure, and audits all but a listing.
  std::function<void(result<std::string>)> admin_reply(const admitted_request& asked) const;

  void serve_mcp_post(admitted_request& asked);
  void serve_mcp_get(admitted_request& asked);
  void serve_mcp_delete(admitted_request& asked);
  refusal receive_post(admitted_request& asked);
  refusal receive_modern(const admitted_request& asked, const protocol::incoming_message& message,
                         const post_ptr& post);
  refusal receive_legacy(const admitted_request& asked,
                         std::span<const protocol::incoming_message> messages,
                         const post_ptr& post);
  refusal open_session(const admitted_request& asked, const protocol::incoming_message& initialize,
                       const post_ptr& post);
  http_session_table::transport_ptr find_session(const admitted_request& asked) const;
  refusal check_server(const admitted_request& asked) const;
  refusal throttle(const admitted_request& asked, const protocol::rpc_message& message) const;

  gateway_context& context_;
  session_factory& factory_;
  request_auditor& auditor_;
  authenticator authenticator_;
  /// How many responses there have been, by status.
  std::map<int, std::uint64_t> responses_;
  http_session_table sessions_;
  transports::http_server listener_;
};

}  // namespace troupe::serving
