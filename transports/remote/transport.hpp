#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "transports/connection.hpp"
#include "transports/memory_budget.hpp"
#include "transports/remote/auth_header_state.hpp"
#include "transports/remote/remote_operation.hpp"

namespace troupe::transports {

/// The client side of MCP over HTTP: Streamable HTTP in either era, and HTTP+SSE. It renews
/// credentials and sessions and resumes streams without the server actor noticing. A failure costs
/// only its own request, unless the server cannot be reached and no call is in flight: that ends
/// the connection.
///
/// It is implemented in `transport_queue.cpp`, `transport_responses.cpp`, `transport_session.cpp`
/// and `transport_session_check.cpp`. Use it only on the reactor's thread.
class http_client_transport {
 public:
  http_client_transport(const std::shared_ptr<http_context>& context,
                        const protocol::launch& target, const settings& rules,
                        std::shared_ptr<memory_budget> budget, connection_handlers handlers);

  void send(std::string message, protocol::request_id id, protocol::header_list mirrored);
  void withdraw(protocol::request_id id);
  void acknowledge(std::size_t cost);
  void renew(const credentials_response& answer);
  void restart_session();
  void on_wake();

  /// Ends the session, and calls `done`, which may destroy the transport, later and within a
  /// second.
  void close(std::function<void()> done);

 private:
  using clock = std::chrono::steady_clock;

  // Starting and ending messages, in `transport_queue.cpp`.
  remote_operation& add(remote_operation::role purpose);
  remote_operation& add_message(remote_operation::role purpose,
                                std::shared_ptr<const std::string> body, protocol::request_id id,
                                std::string method);
  remote_operation* find(std::uint64_t number);
  void schedule(remote_operation& job);
  void schedule_after(remote_operation& job, milliseconds pause);
  void release_waiting();
  bool may_start(const remote_operation& job);
  void start(remote_operation& job);
  void start_queued_unawaited();
  milliseconds startup_limit() const;
  http_request request_for(const remote_operation& job) const;
  void reset(remote_operation& job);
  void drain_and_remove(remote_operation& job);
  void remove(remote_operation& job);
  void fail(remote_operation& job, const error& failure);
  void on_server_unusable(remote_operation& job, const error& failure, bool blameless = false);
  bool has_calls_in_flight() const;
  void end(const error& cause, bool blameless = false);
  void emit(std::vector<protocol::frame> frames);

  // Handling responses, in `transport_responses.cpp`.
  void on_head(remote_operation& job, const response_head& head, const protocol::url* other_origin);
  void on_body(remote_operation& job, std::string_view bytes);
  void on_end(remote_operation& job, const std::optional<error>& failure);
  void take_frames(remote_operation& job);
  bool note_reply(protocol::frame& input, protocol::request_id own);
  void on_refusal(remote_operation& job, const protocol::unexpected_response& answer);
  bool wait_as_asked(remote_operation& job, const protocol::unexpected_response& answer);
  void on_challenge(remote_operation& job, int status, std::string www_authenticate);
  void on_no_credentials(remote_operation& job, int status, const error& cause);
  void on_stream_lost(remote_operation& job, const error& cause);
  void pass_on(remote_operation& job, const protocol::http_refusal& verdict);
  static protocol::frame error_frame(protocol::request_id id, std::string_view rpc_error);

  // The legacy session and its streams, in `transport_session.cpp`.
  void add_session(http_request& request, const legacy_session& session) const;
  void bind_to_session(remote_operation& job, protocol::json_view message);
  void note_question(const protocol::frame& input, const legacy_session& from,
                     std::vector<protocol::frame>& out);
  void withdraw_questions();
  void on_initialize_result(const protocol::rpc_message& reply, bool renewal);
  void on_session_ready();
  void on_session_expired(remote_operation& job, const error& cause);
  bool may_renew_unasked();
  void renew_session();
  void on_new_login();
  void open_stream();
  void fail_awaited_replies(const std::string& why);
  void reopen(remote_operation& job);
  void reopen_streams(const error& cause);
  void report_gap();
  void try_sse_transport();
  void on_endpoint(remote_operation& job, const std::string& endpoint);
  void give_up_sse_transport(remote_operation& job);
  void end_session();

  // Finding out whether the server still knows the session, in `transport_session_check.cpp`.
  void doubt_session(const remote_operation& job);
  void check_session();
  void end_check();
  void on_session_checked(remote_operation& job, bool is_known);

  reactor& io_;
  const settings rules_;
  connection_handlers handlers_;
  protocol::url url_;
  std::shared_ptr<http_client> http_;
  auth_header_state credentials_;
  memory_account memory_;
  std::size_t outstanding_bytes_ = 0;
  bool ended_ = false;
  protocol::request_id highest_id_ = 0;
  clock::time_point wake_grace_until_;

  /// Until then only calls are sent, because the server has asked for a pause. Zero if it never
  /// has.
  clock::time_point paused_until_;

  bool modern_ = false;
  /// Set from `initialize` to the next request, which shows the era that the handshake has chosen.
  bool is_era_open_ = false;
  /// Whether the probe was refused although its credentials had just been renewed.
  bool has_renewed_for_probe_ = false;
  /// `initialize` as it was sent, and the revision and capabilities of the server's reply.
  std::shared_ptr<const std::string> initialize_request_;
  protocol::request_id initialize_id_ = 0;
  std::string revision_, capabilities_;
  legacy_session session_;
  /// The sessions of the server's open questions, by their ids, and of the last request withdrawn.
  std::map<std::string, legacy_session, std::less<>> questions_;
  legacy_session withdrawn_from_;
  /// Set from a new session's `initialize` until the server has taken `notifications/initialized`.
  bool opening_session_ = false;
  /// Set when a request has failed in a way that may mean that the session has expired.
  bool is_session_doubted_ = false;
  /// The operation that checks the session, or 0. Other requests wait for it.
  std::uint64_t check_ = 0;
  /// Set while a doubted session is being replaced. It is kept if the server gives no new one.
  bool is_renewal_optional_ = false;
  /// When sessions were renewed for something other than a call.
  std::deque<clock::time_point> unasked_renewals_;
  std::uint64_t stream_ = 0;
  bool stream_has_worked_ = false;

  /// See `launch::session_holds_state`.
  const bool session_holds_state_;

  bool prefers_sse_transport_ = false;
  bool tried_sse_transport_ = false;
  bool awaiting_endpoint_ = false;
  std::optional<protocol::url> endpoint_;
  /// How `initialize` was refused before HTTP+SSE was tried.
  std::optional<protocol::http_refusal> declined_;

  std::uint64_t last_number_ = 0;
  std::map<std::uint64_t, remote_operation> operations_;
  std::unordered_map<protocol::request_id, remote_operation*> requests_;
  std::set<std::uint64_t> waiting_;
  std::set<std::uint64_t> running_unawaited_, queued_unawaited_;
  std::function<void()> on_closed_;
};

}  // namespace troupe::transports
