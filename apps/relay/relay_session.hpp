#pragma once

#include "apps/relay/byte_queue.hpp"
#include "apps/relay/envelope.hpp"
#include "apps/relay/request_table.hpp"

namespace troupe::relay {

/// One client's MCP session, which outlasts any one daemon. It does no I/O: lines go in, and come
/// out in the two queues. `relay_session.cpp` passes messages on, and `relay_session_restore.cpp`
/// restores the session with a new daemon.
class relay_session {
 public:
  byte_queue to_client;
  byte_queue to_daemon;

  void from_client(std::string_view line);
  void from_daemon(std::string_view line);

  /// A daemon has accepted the client, and has been told of `roots`.
  void on_connected();
  /// From now on, new requests wait for the next daemon.
  void on_draining() { draining_ = true; }
  /// Answers every call that the daemon had with an error, whose `data.code` is `code`.
  void on_lost(std::string_view why =
                   "Troupe's daemon ended before it answered, so the request may have run, and its "
                   "servers have lost their state",
               std::string_view code = "connection_lost");
  /// As `on_lost`, for a daemon that keeps running and has hung up because the client was over a
  /// limit.
  void on_dropped(std::string_view why);
  /// Answers the requests that wait for a daemon with an error.
  void refuse_waiting(std::string_view why);

  /// Whether the daemon owes the client an answer.
  bool has_calls() const { return !calls_.empty(); }
  /// Whether the client will get an error for a tool call if the daemon goes now, before any of its
  /// later requests is sent.
  bool will_report_loss() const;
  std::size_t waiting_bytes() const { return waiting_.size(); }
  /// Whether more may be read from the client.
  bool has_room() const;
  bool has_waiting_request() const { return waiting_requests_ > 0; }
  /// Why this daemon would not take up the session; empty if it has, or still may.
  std::string_view refusal() const { return refusal_; }

  /// The client's roots as a JSON array; empty while they are unknown. They decide which copy of a
  /// server the client gets, so its requests wait until the daemon has taken them in.
  std::string_view roots() const { return roots_; }
  /// Whether the daemon must be told of them, and then confirm with `on_roots_taken`.
  bool take_roots_change();
  void on_roots_taken();
  bool awaits_roots() const { return awaits_roots_; }
  /// Goes on without roots, at least until the client answers.
  void give_up_on_roots();

 private:
  bool is_holding() const;
  bool pass_at_once(const envelope& message);
  bool withdraw(std::string_view id);
  void hold(const envelope& line);
  bool admit(const envelope& line);
  void admit_waiting();
  void note_sent(const envelope& message);
  bool note_received(const envelope& message);
  bool note_answer(const envelope& answer);
  void pass_question(const envelope& message, std::string_view id);
  void ask_for_roots();
  void set_roots(std::string_view list);

  std::string next_own_id();
  void replay(std::string_view request);
  void on_replayed(const envelope& answer);
  void resume_session();
  void fail(std::string_view id, std::string_view why, std::string_view code,
            std::string_view delivery);

  bool connected_ = false;
  bool draining_ = false;
  /// How many daemons there have been.
  unsigned long generation_ = 0;
  /// Lines that have not been sent yet.
  byte_queue waiting_;
  std::size_t waiting_requests_ = 0;
  /// By id: the client's open requests, each with its key in `repeated_requests_` if it has one.
  request_table calls_;
  /// By the id that the client sees: the daemon's open requests, with its own id.
  request_table questions_;

  /// What a new daemon must hear again: the handshake, subscriptions and the log level by their
  /// subject, and listens by their id.
  std::string initialize_;
  std::string capabilities_;
  request_table repeated_requests_;
  request_table listens_;
  /// The listens whose acknowledgement the client has had.
  request_table acknowledged_;
  /// By id: what was sent again and is not yet answered.
  request_table replays_;
  /// Whether the request that is being replayed is the `initialize`.
  bool resuming_ = false;
  /// Whether the last connection ended with `on_dropped`.
  bool was_dropped_ = false;
  std::string refusal_;

  std::string roots_;
  std::string roots_request_;
  bool offers_roots_ = false;
  bool awaits_roots_ = false;
  bool roots_changed_ = false;
  std::size_t roots_untaken_ = 0;
  unsigned long last_id_ = 0;
};

}  // namespace troupe::relay
