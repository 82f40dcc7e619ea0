#pragma once

#include <map>
#include <set>

#include "services/gateway/sessions/session_manager.hpp"

namespace troupe::serving {

struct login_offer;

/// The changes that one batch of the workspace's events reports.
struct server_changes {
  std::set<std::string> restarted;
  /// The servers whose list of that kind has changed.
  std::map<protocol::served_list, std::set<std::string>> changed;
  std::set<protocol::server_item> updated;
};

/// One client's MCP session with a scope. A call passes through its files in this order:
/// `client_session.cpp` receives the message, `client_session_routes.cpp` finds the server,
/// `client_session_roots.cpp` may ask for the client's roots, and `client_session_calls.cpp`
/// forwards the call and handles what comes back. `client_session_notifications.cpp` tells the
/// client what servers say outside a call. `client_session_own_methods.cpp` passes on what MCP's
/// core does not have, for a client of one server. `client_session_logins.cpp` has a person log in
/// to a server.
class client_session final : public mcp_session,
                             public std::enable_shared_from_this<client_session> {
 public:
  client_session(session_manager& owner, std::uint64_t id, client_setup client,
                 session_options options, std::weak_ptr<server_transport> transport);
  ~client_session() override;

  void receive(const protocol::incoming_message& message, tool_match tool) override;
  void end_input() override;
  void close() override;
  bool busy() const override { return session_.busy() || !held_.empty(); }
  bool is_listening() const override { return session_.has_open_listen(); }
  tool_match find_tool(const std::string& name) override;

  void on_server_changes(const server_changes& changes);
  void on_progress(gateway_call& call, const progress& report);
  /// `call` is null outside any call.
  void on_notification(const gateway_call* call, const std::string& method,
                       protocol::json_view params);
  void on_question(const gateway_call_ptr& call, upstream_question question);
  void on_question_withdrawn(gateway_call& call, std::uint64_t question);
  void on_ended(const gateway_call_ptr& call, result<json_text> outcome);

 private:
  /// A question that the client has not answered yet.
  struct open_question {
    gateway_call_ptr call;
    /// Without an `answer`, the gateway itself asks: for the roots, or for consent to visit a URL,
    /// which is its own login link if the method is `login`.
    upstream_question asked;
  };

  /// Runs `change`, which may change `session_`, and then handles the output of `session_`.
  template <class Change>
  void step(const Change& change) {
    const auto self = shared_from_this();
    session_.advance(std::chrono::steady_clock::now());
    change();
    handle_output();
  }
  void handle_output();
  void meet_client(const protocol::incoming_message& first);
  void await_servers(bool is_handshake);
  void release_held();
  void dispatch(const protocol::incoming_message& message, tool_match tool);
  bool hears_of_changes() const;
  /// Wraps `change` in a task that runs it as a step, unless the session has closed by then.
  server_listing_cache::task later(std::function<void()> change);
  bool congested() const;
  protocol::client_view view();
  bool takes_aliases() const { return !manager_.context().settings.repair_schemas.empty(); }
  const scope& caller();

  void route(const gateway_call_ptr& call);
  void route_listed(const gateway_call_ptr& call);
  void list_tools(const gateway_call_ptr& call);
  void list_others(const gateway_call_ptr& call, list_kind kind);
  /// `encode` gives the JSON array, and runs only if no client with this `key` has had it yet.
  void answer_list(gateway_call& call, protocol::list_key key, const std::string& rest,
                   const std::function<std::string()>& encode);
  void route_tool_call(const gateway_call_ptr& call, bool has_waited);
  void search_tools(const gateway_call_ptr& call, std::string query);
  void route_unlisted_tool(const gateway_call_ptr& call, const std::string& name,
                           json_text arguments, bool has_waited);
  void route_prompt(const gateway_call_ptr& call, protocol::json_view name);
  void route_resource(const gateway_call_ptr& call, protocol::json_view uri);
  void reject_and_audit(gateway_call& call, const protocol::server_item& target, errc code,
                        protocol::rpc_error reason);
  /// A task that goes on with `call` as a step, unless the call has ended by then.
  server_listing_cache::task resuming(const gateway_call_ptr& call,
                                      std::function<void(const gateway_call_ptr&)> then);

  void route_own_method(const gateway_call_ptr& call);
  void forward_own_notification(const protocol::incoming_message& message);
  void pass_on_own_notification(const gateway_call* call, const std::string& method,
                                protocol::json_view params);
  json_text note_tasks(const gateway_call& call, json_text result);

  bool must_wait_for_roots(const gateway_call_ptr& call, const std::string& server);
  void on_roots(const gateway_call_ptr& call, const result<json_text>& answer);

  void handle(protocol::call_started& event);
  void handle(protocol::call_cancelled& event);
  void handle(protocol::question_settled& event);
  void forward(const gateway_call_ptr& call, protocol::server_item target, std::string server,
               protocol::call_request&& request);
  protocol::gateway_call_context context_for(const protocol::client_declaration& declared,
                                             const protocol::request_params& params) const;
  void fail(const gateway_call_ptr& call, const error& failure);
  bool ask_for_consent(const gateway_call_ptr& call, const error& failure);
  void on_consent(const gateway_call_ptr& call, const result<json_text>& answer);

  bool has_own_logins() const;
  std::string login_tool_of(const std::string& server) const;
  std::vector<std::string> servers_awaiting_login();
  void append_login_tools(std::string& tools, const std::vector<std::string>& servers) const;
  bool route_login_tool(const gateway_call_ptr& call, const std::string& name);
  bool offer_login(const gateway_call_ptr& call, const error& failure);
  void ask_for_login(const gateway_call_ptr& call, const login_offer& offer);
  void on_login_consent(const gateway_call_ptr& call, const result<json_text>& answer);
  void await_login(const gateway_call_ptr& call);
  void fail_with_link(gateway_call& call);

  void notify(const server_changes& changes);
  void update_subscriptions();
  void route_subscriptions(const std::set<std::string>& uris);
  /// Lets a URI of `subscribed_` mean another resource, or none.
  void redirect(const std::string& uri, std::optional<protocol::server_item> resource,
                subscription_changes& changes);

  session_manager& manager_;
  const std::uint64_t id_;
  const client_setup client_;
  const session_options options_;
  /// Whether the client may call tools that another client's call has added.
  bool sees_hidden_;
  std::weak_ptr<server_transport> transport_;
  protocol::server_session session_;
  /// Empty between two steps. It is a member so that a step needs no allocation for it.
  protocol::session_output output_;
  transports::timer parked_timer_;
  /// Keeps the host informed that a client is attached.
  std::optional<subscription> registration_;
  /// The session's own child scope, once it needs one.
  std::optional<scope> scope_;
  /// The view with which the client last listed the tools.
  std::shared_ptr<const protocol::scope_view> last_view_;

  /// These come from the client's first request.
  bool has_met_client_ = false;
  std::string client_name_;
  bool shows_apps_ = false;
  /// The servers whose MCP Apps the client has read, or called a tool for.
  std::set<std::string> opened_apps_;
  /// The ids of the tasks that the client has made. Its server may be shared, and knows no clients.
  std::set<std::string> tasks_;

  /// The messages that have come while the handshake waits for the servers' instructions.
  std::vector<protocol::incoming_message> held_;
  bool input_ended_ = false;
  bool closed_ = false;
  bool handling_output_ = false;

  std::map<protocol::question_id, open_question> questions_;
  bool knows_roots_ = false;
  /// A legacy client's calls that wait for its roots, in order. The first carries the question.
  std::vector<std::weak_ptr<gateway_call>> awaiting_roots_;
  transports::timer roots_timer_;

  /// The changes that a congested client will hear of at `quiet_until_`.
  std::optional<server_changes> gathered_;
  protocol::time_point quiet_until_;
  transports::timer changes_timer_;
  /// Set during a burst of subscription requests, which then costs one update.
  bool subscribing_ = false;
  /// The client's subscribed URIs, each with the resource that it means, if that is known.
  std::map<std::string, std::optional<protocol::server_item>> subscribed_;
  /// The client's URIs for each resource that it has subscribed to.
  std::map<protocol::server_item, std::set<std::string>> followed_;
};

}  // namespace troupe::serving
