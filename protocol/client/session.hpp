#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "protocol/client/handshake.hpp"
#include "protocol/client/list_loader.hpp"
#include "protocol/client/roots_barrier.hpp"
#include "protocol/client/subscriptions.hpp"
#include "protocol/wire/frame.hpp"

namespace troupe::protocol {

/// What a session reports. No member may destroy the session.
class session_listener {
 public:
  virtual void on_established(const server_identity& identity, era verdict) = 0;
  /// Changes may have been missed. The lists are loaded again.
  virtual void on_missed_notifications() = 0;
  virtual void on_tools_announced() = 0;
  virtual void on_list_started(list_kind kind) = 0;
  virtual void on_list_ended(list_kind kind, result<list_items> items) = 0;

  /// For requests that others made through the session's `rpc_writer`.
  virtual void on_reply(request_id id, reply answer) = 0;
  virtual void on_progress(request_id id, json_view params) = 0;
  virtual void list_open_requests(std::vector<request_id>& out) const = 0;

  /// Every notification, after any refresh that it caused.
  virtual void on_notification(std::string method, json_text params) = 0;
  virtual void on_resource_updated(std::string uri) = 0;
  virtual void on_subscription_refused(const std::string& /*uri*/, const error& /*refusal*/) {}
  /// Whether the host is being asked a question that belongs to no particular call.
  virtual void on_asking(bool asking) = 0;
  virtual void on_unparsed_output(std::string_view text) = 0;

 protected:
  ~session_listener() = default;
};

/// The client's side of one connection: the handshake, the lists, the subscriptions and the
/// server's own requests. Frames and the time go in; messages and reports come out.
class session {
 public:
  struct peers {
    message_sink& out;
    question_handler& host;
    session_listener& listener;
  };

  /// Sends the first request. `rules` must outlive the session, and may change.
  session(peers with, client_profile profile, handshake_plan plan, const settings& rules,
          time_point now);
  ~session();
  session(const session&) = delete;
  session& operator=(const session&) = delete;

  void receive(const frame& input, time_point now);
  void on_deadline(time_point now);
  time_point deadline() const;

  rpc_writer& out() { return writer_; }
  const handshake& opening() const { return handshake_; }
  bool established() const { return subscriptions_.has_value(); }
  bool delays_calls() const { return roots_.delays_calls() || log_level_due_ != never; }

  /// These require an established session.
  void refresh(list_kind kind, time_point now);
  /// Tells a legacy server that has logging. Calls wait a moment for its answer.
  void set_log_level(std::string_view level, time_point now);
  /// Ends the backoff of a list that somebody now waits for: see `list_loader::on_announced`.
  void load_if_deferred(list_kind kind, time_point now);
  const list_loader& list(list_kind kind) const;
  void follow_resources(std::set<std::string> uris);
  void change_followed_resources(const std::map<std::string, bool>& changes) {
    subscriptions_.value().change(changes);
  }
  const std::set<std::string>& followed_resources() const;

 private:
  struct held_notice {
    std::string method;
    json_text params;
    std::array<std::uint64_t, all_lists.size()> needs{};
  };

  void on_reply(request_id id, reply answer, time_point now);
  void on_request(const json_text& text, const rpc_message& message, time_point now);
  void on_notification(const json_text& text, const rpc_message& message, time_point now);
  void on_missed_notifications(time_point now);
  void on_reply_without_id(const error& failure, time_point now);
  void fail_unmatched_requests(time_point now);
  void establish_if_agreed(time_point now);
  bool declares(const list_descriptor& list) const;
  bool is_guess(const list_descriptor& list) const;
  void start_list(list_loader& list, time_point now);
  void end_list(list_loader& list, result<list_items> items, time_point now);
  void forget_question(const std::string& id);

  peers with_;
  const settings& rules_;
  rpc_writer writer_;
  handshake handshake_;
  json_text capabilities_;
  std::array<list_loader, all_lists.size()> lists_;
  std::optional<subscriptions> subscriptions_;
  roots_barrier roots_;
  request_id log_level_request_ = 0;
  time_point log_level_due_ = never;
  std::vector<held_notice> held_notices_;
  /// By the server's request id.
  std::map<std::string, std::uint64_t> questions_;

  /// The requests that replies without a readable id may have belonged to.
  std::set<request_id> unmatched_requests_;
  std::vector<error> unmatched_errors_;
};

}  // namespace troupe::protocol
