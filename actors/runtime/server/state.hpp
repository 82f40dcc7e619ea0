#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "actors/runtime/server/connection.hpp"
#include "actors/runtime/server/credential_requests.hpp"
#include "actors/runtime/server/list_load_waiters.hpp"
#include "actors/runtime/server/question_router.hpp"
#include "actors/runtime/server/server_lists_tracker.hpp"
#include "actors/runtime/server/state_ownership_check.hpp"
#include "actors/runtime/server_activity_observer.hpp"
#include "protocol/lifecycle/hang_detector.hpp"

namespace troupe::actors {

/// The server actor, which runs one MCP server on one connection at a time. MCP's rules are in
/// `protocol::session` and `protocol::call_table`. This class connects them to a transport and to
/// the smaller classes of this folder.
class server_state final : public actor_state<server_actor>,
                           private protocol::session_listener,
                           private protocol::call_listener {
 public:
  server_state(pointer actor, server_setup setup);

  // lifecycle.cpp
  void on(set_scheduler& message);
  void on(cache_loaded& message);
  void on(update_settings& change);
  void on(server_command& command);
  void on(plan::release& order);
  void on(drain_server& order);
  void on(stop& order);
  void after_message();
  time_point deadline() const;
  void on_deadline();

  // attempts.cpp
  void on(plan::open& order);
  void on(launch_resolved& resolved);
  void on(credentials_wanted& wanted);
  void on(credentials_changed& message);
  void on(connection_ended& ended);
  void on(plan::stop_retrying& order);

  // calls.cpp
  void on(forward_call& message);
  void on(frames_arrived& arrived);
  void on(cancel_forwarded_call& message);
  void on(question_answered& answered);
  void on(entry_replaced& /*notice*/) { is_entry_replaced_ = true; }
  void on(loss_reported& notice);
  void on(state_was_lost& notice) { guard_.writes().on_state_lost(notice.client); }
  void on(restart_requested& notice) { guard_.writes().forget(notice.client); }
  void on_down(const caf::actor_addr& who, const std::string& fault);

  // notifications.cpp
  void on(follow_uris& request);
  void on(flow_credit& returned);

 private:
  /// One attempt to connect, and the connection that it leads to.
  struct connection_attempt {
    /// 0 between attempts, so that no message from an earlier one counts.
    std::uint64_t number = 0;
    bool without_probe = false;
    /// Whether it is a retry that shows in the status only if it succeeds.
    bool is_quiet = false;
    /// Whether it is a local server's first launch, which may have to download the server.
    bool is_first_launch = false;
    time_point began;
    time_point startup_deadline = never;
    /// A failure that was found inside the session, which only `after_message` may destroy.
    std::optional<error> pending_failure;
    /// See `launch::withheld_note`.
    std::string withheld_note;
    std::size_t unparsed_lines = 0;
  };

  const server_facts& facts() const { return reporter_.facts(); }
  protocol::session& session() { return connection_->session(); }
  bool is_remote() const {
    const auto kind = setup_.spec->entry.transport;
    return kind == transport_kind::http || kind == transport_kind::sse;
  }

  /// Nothing starts until the scheduler is known and the store has answered. Before that, this
  /// keeps the message for later and returns true.
  template <class Message>
  bool postpone(Message& message) {
    if (reporter_.is_started()) return false;
    postponed_.emplace_back([this, message]() mutable { on(message); });
    return true;
  }

  // lifecycle.cpp
  void begin_if_ready();
  void apply(const settings& rules);
  void send_reports();
  void answer_list_waiters(const list_load_waiters::finished& done);
  bool quit_without_lease();
  void end_with(const error& cause);

  // attempts.cpp
  void want_connection();
  void show_connecting(std::optional<error> failure);
  void open(const result<protocol::launch>& launch);
  void on_established(const protocol::server_identity& identity, protocol::era verdict) override;
  void on_connected();
  void on_challenge(const std::string& www_authenticate) override;
  bool on_challenge_met() override;
  void on_startup_timeout();
  void ping();
  void check_liveness();
  void end_attempt(protocol::attempt_end end, error cause,
                   const protocol::unsent_test& is_unsent = {});
  bool close_connection(const error& cause, const protocol::unsent_test& is_unsent);
  error explain(error cause) const;

  // calls.cpp
  std::optional<error> refusal_of(const protocol::call_request& request);
  result<const protocol::offered_tool*> find_tool(const std::string& name) const override;
  std::optional<error> check_state(protocol::call_request& request,
                                   const protocol::offered_tool* tool) override;
  void on_reply(protocol::request_id id, protocol::reply answer) override;
  void on_call_ended(protocol::call_key key, const protocol::call_request& request,
                     protocol::reply outcome) override;
  void before_send(const protocol::call_request& request) override;
  void on_call_abandoned(protocol::request_id id) override;
  void on_progress(protocol::request_id id, protocol::json_view params) override;
  void on_call_progress(protocol::call_key key, progress report) override;
  void list_open_requests(std::vector<protocol::request_id>& out) const override;
  void on_asking(bool asking) override { calls_.set_paused(asking, now()); }
  std::uint64_t ask_client(protocol::call_key key, std::string method, json_text params,
                           protocol::question_handler::answer_handler done) override;
  void lower_log_level(const std::string& level);
  void restart_if_owner_left();
  void refuse_question(std::uint64_t question, error reason);
  bool is_for_new_entry(const protocol::call_request& request,
                        const protocol::reply& outcome) const;
  void return_calls_for_new_entry();

  // notifications.cpp
  std::uint64_t reload_tools(bool only_if_stale) override;
  void reload_tools_if_long_stale();
  void on_tools_announced() override;
  void on_list_started(list_kind kind) override;
  void on_list_ended(list_kind kind, result<protocol::list_items> items) override;
  void update_subscriptions();
  void apply_subscription_changes();
  void flush_subscription_changes();
  void on_missed_notifications() override { calls_.forget_reads(); }
  void on_notification(std::string method, json_text params) override;
  void on_resource_updated(std::string uri) override;
  void on_subscription_refused(const std::string& uri, const error& refusal) override;
  void on_unparsed_output(std::string_view text) override;

  server_setup setup_;
  /// The host's settings, with the entry's own timeouts in place.
  settings rules_;
  scheduler_actor scheduler_;
  bool is_cache_loaded_ = false;
  std::vector<std::function<void()>> postponed_;

  connection_attempt attempt_;
  bool was_connected_ = false;
  bool is_draining_ = false;
  bool is_entry_replaced_ = false;
  /// How many of the open calls have `was_challenged` set.
  std::size_t challenged_calls_ = 0;
  bool has_tool_call_ended_ = false;
  /// Set while calls are being given back to their scopes.
  return_reason returning_ = return_reason::none;

  /// The least severe level that a gateway's client has asked for; empty if none has.
  std::string log_level_;

  /// May be null.
  std::shared_ptr<server_activity_observer> observer_;
  server_cache cache_;
  status_reporter reporter_;
  server_lists_tracker lists_;
  list_load_waiters list_waiters_;
  state_ownership_check guard_;
  monitored_scopes callers_;
  question_router questions_;
  credential_requests credentials_;
  protocol::hang_detector liveness_;
  transports::memory_account argument_bytes_;

  // These two come last, because they call the members above even while they are being destroyed.
  protocol::call_table calls_;
  std::unique_ptr<server_connection> connection_;
};

}  // namespace troupe::actors
