#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "actors/caf/actor.hpp"
#include "actors/runtime/server/cache.hpp"
#include "actors/runtime/server/connection.hpp"
#include "actors/runtime/server/list_waiters.hpp"
#include "actors/runtime/spawn.hpp"
#include "protocol/lifecycle/liveness.hpp"
#include "protocol/sharing/write_tracker.hpp"

namespace troupe::actors {

/// The server actor. The rules are in `protocol/client/`; this joins them to a connection and to
/// the other actors, in `lifecycle.cpp`, `attempts.cpp`, `credentials.cpp`, `calls.cpp`,
/// `clients.cpp`, `ownership.cpp` and `reports.cpp`.
class server_state final : public actor_state<server_actor>,
                           private protocol::session_listener,
                           private protocol::call_listener,
                           private protocol::question_handler {
 public:
  server_state(pointer actor, server_setup setup);
  ~server_state();

  // Life.
  void on(set_scheduler& message);
  void on(cache_loaded& message);
  void on(update_settings& change);
  void on(stop& order);
  void on(drain_server& order);
  void after_message();
  time_point deadline() const;
  void on_deadline();

  // Attempts.
  void on(plan::open& order);
  void on(connection_ended& ended);
  void on(plan::stop_retrying& order);

  // Credentials.
  void on(launch_resolved& resolved);
  void on(credentials_wanted& wanted);
  void on(credentials_changed& message);

  // Calls.
  void on(forward_call& message);
  void on(cancel_forwarded_call& message);
  void on(frames_arrived& arrived);
  void on(question_answered& answered);
  void on_down(const caf::actor_addr& scope, const std::string& fault);

  // Gateways.
  void on(follow_uris& request);

  // Clients' state.
  void on(loss_reported& notice);
  void on(state_was_lost& notice);
  void on(restart_requested& notice);

  // Reports.
  void on(flow_credit& returned);
  void on(server_command& task);
  void on(plan::release& order);

 private:
  /// What an answer from the credentials actor is for.
  struct resolution {
    /// Unset for the launch itself.
    std::optional<transports::credentials_request> need;
    bool asked = false;
  };

  /// A question that is with a gateway's client, or is yet to be refused.
  struct client_question {
    protocol::call_origin who;
    /// The call that carries it; 0 if that has ended, or there never was one.
    std::uint64_t ticket = 0;
    /// Kept for a server's own request, which may go on with another call of the same client.
    std::string method;
    json_text params;
  };

  bool is_remote() const {
    const auto kind = setup_.spec->entry.transport;
    return kind == transport_kind::http || kind == transport_kind::sse;
  }
  /// Nothing starts until the scheduler is known and the store has answered.
  bool is_ready() const { return is_cache_loaded_ && scheduler_; }
  template <class Message>
  bool postpone(Message& message) {
    if (!is_ready()) postponed_.emplace_back([this, message]() mutable { on(message); });
    return !is_ready();
  }
  void begin_if_ready();
  bool quit_without_lease();
  void end_with(const error& cause);
  void apply(const settings& rules);
  void want_connection();
  void open(const result<protocol::launch>& launch);
  void on_startup_timeout();
  void ping();
  void check_liveness();
  void on_call_abandoned(protocol::request_id id) override;
  void end_attempt(protocol::attempt_end end, error cause,
                   const protocol::unsent_test& is_unsent = {});
  bool close_connection(const error& cause, const protocol::unsent_test& is_unsent);
  error explain(error cause) const;
  void on_established(const protocol::server_identity& identity, protocol::era verdict) override;
  void on_first_tools(const result<protocol::list_items>& tools);

  void resolve(resolution purpose, bool afresh, std::optional<protocol::challenge> refused);
  void ask_for_wider_login(const transports::credentials_request& need, const error& refusal);
  void forget_resolutions();
  void on_challenge(const std::string& www_authenticate) override;
  bool on_challenge_met() override;

  std::optional<error> refusal_of(const protocol::call_request& request);
  result<const protocol::offered_tool*> find_tool(const std::string& name) const override;
  std::uint64_t reload_tools(bool only_if_stale) override;
  void reload_tools_if_long_stale();
  void on_call_progress(protocol::call_key key, progress report) override;
  void on_call_ended(protocol::call_key key, const protocol::call_request& request,
                     protocol::reply outcome) override;
  void on_reply(protocol::request_id id, protocol::reply answer) override;
  void on_progress(protocol::request_id id, protocol::json_view params) override;
  void list_open_requests(std::vector<protocol::request_id>& out) const override;
  void on_asking(bool asking) override;
  std::uint64_t ask(std::string method, json_text params, answer_handler done) override;
  std::uint64_t ask_host(std::string method, json_text params, answer_handler done,
                         bool in_own_call);
  void withdraw_question(std::uint64_t question) override;

  bool keeps_state() const {
    return !is_known_stateless_ && (!facts_.is_modern || setup_.spec->entry.stateless == false);
  }
  /// A remote server's state does not end with a connection.
  bool loses_state() const {
    return keeps_state() && setup_.spec->entry.transport == transport_kind::stdio;
  }
  std::optional<error> check_state(protocol::call_request& request,
                                   const protocol::offered_tool* tool) override;
  std::uint64_t loss_shown_by(const protocol::call_request& request, const error& failure) const;
  void release_ownership_of(std::uint64_t caller);
  void report_writers();

  std::uint64_t ask_client(protocol::call_key key, std::string method, json_text params,
                           answer_handler done) override;
  std::uint64_t ask_unprompted(std::string method, json_text params, answer_handler done) override;
  bool withdraw_from_client(std::uint64_t question);
  void detach_questions(protocol::call_key key);
  void settle_detached_questions();
  void pass_on_log(const json_text& params);

  void on_missed_notifications() override;
  void on_tools_announced() override;
  void on_list_started(list_kind kind) override;
  void on_list_ended(list_kind kind, result<protocol::list_items> items) override;
  void on_notification(std::string method, json_text params) override;
  void on_resource_updated(std::string uri) override;
  void on_unparsed_output(std::string_view text) override;
  void take_tools(protocol::list_items definitions, const std::string& instructions, bool cached);
  void follow_resources();
  void set_status(server_status status, std::optional<error> failure);
  void answer_list_waiters(const list_waiters::finished& done);
  void log(log_level level, std::string_view message);
  void send_reports();

  const caf::actor_addr address_;
  server_setup setup_;
  /// With the entry's own timeouts in place.
  settings rules_;
  scheduler_actor scheduler_;
  server_cache cache_;
  /// Of the last launch.
  std::string withheld_note_;
  bool is_cache_loaded_ = false;
  std::vector<std::function<void()>> postponed_;

  /// 0 between attempts, so that nothing from an earlier one counts.
  std::uint64_t attempt_ = 0;
  bool without_probe_ = false;
  bool quiet_ = false;
  bool first_launch_ = false;
  bool was_connected_ = false;
  time_point attempt_began_;
  time_point startup_deadline_ = never;
  /// A failure that was found while the session was running, for `after_message` to act on.
  std::optional<error> pending_failure_;
  std::string instructions_;

  std::uint64_t last_resolution_ = 0;
  std::map<std::uint64_t, resolution> resolutions_;
  /// The open questions about a wider login, by the connection's ticket.
  std::map<std::uint64_t, std::uint64_t> login_questions_;

  server_facts facts_;
  bool facts_changed_ = false;
  protocol::tool_set tools_;
  /// The load of the tool list that the last notice asked for.
  std::uint64_t announced_load_ = 0;
  bool tool_call_ended_ = false;
  list_waiters list_waiters_;
  std::vector<event> pending_events_;
  flow_credit credit_;
  /// While there is any, it may be Troupe that keeps the server from being heard.
  std::uint64_t unreturned_credit_ = 0;
  std::size_t unparsed_lines_ = 0;

  std::map<std::uint64_t, scope_actor> callers_;
  bool is_draining_ = false;
  /// Set while calls are being given back to their scopes.
  return_reason returning_ = return_reason::none;
  const bool is_known_stateless_;
  /// Whether the entry lets no other client use a process that one has written to.
  const bool is_copy_on_write_;
  protocol::write_tracker writes_;
  /// The scopes through which `facts_.owner` has called.
  std::set<std::uint64_t> owners_scopes_;
  protocol::liveness liveness_;
  transports::memory_account argument_bytes_;
  std::uint64_t last_question_ = 0;
  std::map<std::uint64_t, answer_handler> questions_;
  std::map<std::uint64_t, client_question> client_questions_;
  /// See `frame::id`, for the frame that is being read.
  protocol::request_id frame_origin_ = 0;
  std::map<caf::actor_addr, std::vector<std::string>> followers_;

  // These two report to the members above, even while they are being destroyed.
  protocol::call_table calls_;
  std::unique_ptr<server_connection> connection_;
};

}  // namespace troupe::actors
