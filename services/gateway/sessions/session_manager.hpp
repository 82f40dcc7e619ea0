#pragma once

#include <set>
#include <unordered_map>

#include "protocol/gateway/list_cache.hpp"
#include "protocol/serving/server_session.hpp"
#include "services/gateway/mcp_session.hpp"
#include "services/gateway/sessions/ended_call_reporter.hpp"
#include "services/gateway/sessions/gateway_call.hpp"
#include "services/gateway/sessions/server_listing_cache.hpp"

namespace troupe::serving {

/// Whom a session's calls are made for, and whether its client is asked for roots.
struct session_options {
  /// See `gateway_call_context`.
  protocol::client_id on_behalf_of = 0;
  bool is_person = false;
  /// Which clients are asked for the roots that the workspace's legacy servers get.
  bool asks_legacy_for_roots = false;
  bool asks_modern_for_roots = false;
  /// Whether the workspace is only for clients with this one's capabilities.
  bool declares_capabilities = false;
};

/// The resources that one session has begun and ceased to follow. One may be in both, or twice.
struct subscription_changes {
  std::vector<protocol::server_item> added, removed;
};

/// Connects the sessions of one workspace to its actors. It sends their calls, finds the call that
/// each reply belongs to, audits it, and tells all sessions of the servers' changes.
class session_manager final : private actor_reply_listener {
 public:
  /// `on_empty` is called whenever the last session has left.
  session_manager(gateway_context& context, scope served, ended_call_reporter& audit,
                  protocol::list_cache& encoded_lists, std::function<void()> on_empty);
  ~session_manager();
  session_manager(const session_manager&) = delete;
  session_manager& operator=(const session_manager&) = delete;

  std::shared_ptr<mcp_session> open(client_setup client, session_options options,
                                    std::weak_ptr<server_transport> transport);
  bool is_empty() const { return clients_.empty(); }
  std::size_t calls_in_flight() const { return calls_.size(); }

  gateway_context& context() { return context_; }
  runtime_adapter& runtime() { return *runtime_; }
  server_listing_cache& directory() { return directory_; }
  const server_listing_cache& directory() const { return directory_; }
  protocol::list_cache& encoded_lists() { return encoded_lists_; }
  const scope& served() const { return served_; }

  /// Whether a modern request should count as a client that attaches. At most one a second does.
  bool is_registration_due();
  void leave(std::uint64_t id);

  /// Gives the call a ticket, and sends it to the scope actor of `caller`. `server` is empty if
  /// `request` names its tool as the catalog does.
  void forward(const scope& caller, gateway_call_ptr call, std::string&& server,
               protocol::call_request&& request, protocol::gateway_call_context&& context);
  void audit(gateway_call& call, call_record&& record);

  /// Counts one session's subscriptions, and tells the servers when a resource gains its first
  /// subscriber or loses its last.
  void follow(const subscription_changes& changes);

 private:
  void on_routes(server_routes routes) override { directory_.set_routes(std::move(routes)); }
  void on_events(const std::vector<actors::event>& events) override;
  void on_progress(std::uint64_t ticket, const progress& report) override;
  void on_notification(std::uint64_t client, std::uint64_t ticket, const std::string& method,
                       const json_text& params) override;
  void on_question(std::uint64_t ticket, upstream_question question) override;
  void on_question_withdrawn(std::uint64_t ticket, std::uint64_t question) override;
  void on_ended(std::uint64_t ticket, result<json_text> outcome) override;

  /// The call with that ticket and its session. The session is null if either is gone.
  std::pair<std::shared_ptr<client_session>, gateway_call_ptr> find_call(
      std::uint64_t ticket) const;
  void audit_outcome(gateway_call& call, std::string_view outcome);

  gateway_context& context_;
  const scope served_;
  const std::unique_ptr<runtime_adapter> runtime_;
  server_listing_cache directory_;
  ended_call_reporter& audit_;
  protocol::list_cache& encoded_lists_;
  const std::function<void()> on_empty_;
  protocol::time_point next_registration_;
  /// The last person whose name went into `gateway_context::people`.
  protocol::client_id named_person_ = 0;
  std::unordered_map<std::uint64_t, std::weak_ptr<client_session>> clients_;
  /// The calls that the scope actors have, by ticket.
  std::unordered_map<std::uint64_t, gateway_call_ptr> calls_;
  /// How many sessions subscribe to each resource.
  std::map<protocol::server_item, std::size_t> followers_;
};

}  // namespace troupe::serving
