#pragma once

#include <map>
#include <set>

#include "services/gateway/sessions/session_manager.hpp"

namespace troupe::serving {

/// What one batch of events says.
struct server_changes {
  std::set<std::string> restarted;
  /// The servers whose list of that kind has changed.
  std::map<protocol::served_list, std::set<std::string>> changed;
  std::set<protocol::server_item> updated;
};

/// Translates between one client and its scope, in four parts: `relay.cpp` has the session and its
/// notifications, `client_session_routes.cpp` decides where a request goes,
/// `client_session_roots.cpp` asks for the client's roots first, and `client_session_calls.cpp`
/// sees it through.
class client_session final : public mcp_session,
                             public std::enable_shared_from_this<client_session> {
 public:
  client_session(session_manager& owner, std::uint64_t id, client_setup client,
                 session_options terms, std::weak_ptr<session_sink> sink);
  ~client_session() override;

  void receive(const protocol::frame& input) override;
  void end_input() override;
  void close() override;
  bool busy() const override { return session_.busy() || !held_.empty(); }
  json_text input_schema(const std::string& tool) override;

  void on_server_changes(const server_changes& changes);
  void on_progress(protocol::call_id call, const progress& report);
  /// `call` is 0 outside any.
  void on_log(protocol::call_id call, protocol::json_view params);
  void on_question(protocol::call_id call, upstream_question question);
  void on_question_withdrawn(protocol::call_id call, std::uint64_t question);
  void on_ended(protocol::call_id call, result<json_text> outcome);

 private:
  using call_started = protocol::call_started;

  struct open_call {
    call_started request;
    /// Set while it is with a server.
    std::uint64_t ticket = 0;
    /// The visits to URLs that the user has yet to agree to, before the call is made again.
    std::size_t consents_missing = 0;
  };

  struct open_question {
    protocol::call_id call;
    /// Without an `answer` for one of those consents.
    upstream_question asked;
  };

  /// Changes the session, and acts on all that follows from it.
  template <class Change>
  void step(const Change& change) {
    const auto self = shared_from_this();
    session_.advance(std::chrono::steady_clock::now());
    change();
    pump();
  }
  void pump();
  void release_held();
  /// A task that makes a step, if this object is still there.
  server_directory::task later(std::function<void()> change);
  bool congested() const;
  void notify(const server_changes& changes);
  protocol::client_view view();
  const scope& caller();
  void update_subscriptions();
  void route_subscriptions(const std::set<std::string>& uris);
  void follow_subscribed();

  void route(const call_started& request);
  void route_listed(const call_started& request);
  void list_tools(const call_started& request);
  void route_tool_call(const call_started& request, bool started);
  void route_unlisted_tool(const call_started& request, const std::string& name,
                           json_text arguments, bool started);
  void route_prompt(const call_started& request, protocol::json_view name);
  void route_resource(const call_started& request, protocol::json_view uri);
  /// Runs `then` with the request, unless that has ended meanwhile.
  server_directory::task resuming(protocol::call_id call,
                                  std::function<void(const call_started&)> then);

  bool must_wait_for_roots(const call_started& request, const std::string& server);
  void ask_for_roots(protocol::call_id call);
  void on_roots(protocol::call_id call, const result<json_text>& answer);

  void act(call_started& event);
  void act(protocol::call_cancelled& event);
  void act(protocol::question_settled& event);
  void forward(const call_started& request, std::string server, protocol::call_request call,
               const protocol::server_item& target);
  void reject_and_audit(const call_started& request, const protocol::server_item& target, errc code,
                        protocol::rpc_error reason);
  bool seek_consent(open_call& call, const error& failure);
  void answer(protocol::call_id call, std::string result);
  void refuse(protocol::call_id call, protocol::rpc_error reason);

  session_manager& manager_;
  const std::uint64_t id_;
  const client_setup client_;
  const session_options options_;
  bool sees_hidden_;
  std::weak_ptr<session_sink> sink_;
  protocol::server_session session_;
  transports::timer parked_timer_;
  /// News that waits for `quiet_until_`.
  std::optional<server_changes> gathered_;
  protocol::time_point quiet_until_;
  transports::timer changes_timer_;
  std::optional<subscription> registration_;
  /// A session's own, once it needs one.
  std::optional<scope> scope_;
  std::shared_ptr<const protocol::scope_view> last_view_;

  /// What came while the first answer waits for the servers' instructions.
  std::vector<protocol::frame> held_;
  bool input_ended_ = false;
  bool closed_ = false;
  bool pumping_ = false;
  bool subscribing_ = false;

  bool knows_roots_ = false;
  /// A legacy client's calls that wait for them, in order. The first carries the question.
  std::vector<protocol::call_id> awaiting_roots_;
  std::map<protocol::question_id, protocol::call_id> roots_questions_;
  transports::timer roots_timer_;

  std::map<protocol::call_id, open_call> calls_;
  std::map<protocol::question_id, open_question> questions_;
  /// Each with the resource that it means, if that is known.
  std::map<std::string, std::optional<protocol::server_item>> subscribed_;
  /// The client's URIs for each resource that it has subscribed to.
  std::map<protocol::server_item, std::set<std::string>> followed_;
};

}  // namespace troupe::serving
