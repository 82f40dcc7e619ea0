#pragma once

#include <functional>
#include <map>
#include <set>

#include "actors/caf/actor.hpp"
#include "actors/runtime/spawn.hpp"
#include "protocol/lifecycle/breaker.hpp"

namespace troupe::actors {

/// The supervisor starts, restarts and stops the copies of servers, and decides which workspace
/// uses which copy.
///
///   children.cpp     runs the server actors and passes on what they report
///   sharing.cpp      binds workspaces to copies; roots.cpp adds the rules for roots
///   idle_copies.cpp  stops the copies that nobody uses
///   lost_state.cpp   follows each client's writes from one copy to the next
///   trials.cpp       retries the servers that are failed or suspended
class supervisor_state final : public actor_state<supervisor_actor> {
 public:
  supervisor_state(pointer actor, shared<io_services> io, credentials_actor credentials)
      : actor_state(actor), io_(std::move(io)), credentials_(std::move(credentials)) {}
  ~supervisor_state();

  void on(update_settings& change);
  void on(server_command& command);
  void on(control_copy& order, promise<std::string> reply);
  void on(describe_copy& request, promise<server_report> reply);
  void on(plan::ask_permit& request);
  void on(server_report& report);
  void on(server_commands_done& done);
  void on(server_events& batch);
  void on(flow_credit& returned);
  void on(question_asked& asked);
  void on(question_withdrawn& withdrawn);
  void on(shut_down& order, promise<void> done);
  void on_down(const caf::actor_addr& who, const std::string& fault);
  void after_message();
  time_point deadline() const;
  void on_deadline();

  void on(acquire& request);
  void on(release& notice);
  void on(register_tenant& request);
  void on(entries_reloaded& message);
  void on(list_instances& request, promise<std::vector<server_copy>> reply);

  void on(forget_writes& order);
  void on(stored_writes_loaded& stored);
  void on(loss_reported& notice);

  void on(client_count_changed& change);

 private:
  using user = std::pair<workspace_actor, slot_id>;
  using server_command_handler = std::function<void(const result<std::string>&)>;

  /// Why a workspace stops using a copy.
  enum class release_reason : std::uint8_t {
    left,      ///< Its client has gone, or has moved to another copy.
    replaced,  ///< Its entry has changed.
    removed,
  };

  /// A client that has been granted writes to a copy.
  struct writer {
    client_identity client;
    std::set<std::string> state_keys;
    /// Whether the copy's last report had it among its `writers`.
    bool is_listed = false;
  };

  /// Where a client's state in one server is.
  struct state_record {
    /// 0 if it has none.
    std::uint64_t copy = 0;
    /// Set once its workspace has ended.
    time_point expires = never;
  };

  /// One running server: a server actor and its scheduler, which fail and restart together.
  struct child {
    std::uint64_t id = 0;
    std::string key;
    server_setup setup;
    server_actor server;
    scheduler_actor scheduler;
    protocol::breaker breaker;
    std::set<user> users;
    std::set<std::pair<std::string, std::string>> known_as;
    /// Sent to each workspace that is bound to it later.
    std::optional<server_report> last_report;
    /// By the supervisor's own ticket.
    std::map<std::uint64_t, server_command_handler> pending_commands;

    /// Empty until a client's roots, or the server's question, has decided them.
    json_text roots;
    /// The default roots of the first command or chat that used it.
    json_text command_roots;
    std::vector<question_asked> roots_questions;
    /// Of the credentials that it reported or, before that, of those that its first user expects.
    std::string credentials_digest;

    std::optional<client_identity> owner;
    std::map<protocol::client_id, writer> writers;
    /// Set while it waits for a client to come back.
    time_point stop_at = never;
    time_point last_used;
    /// No workspace can find it any more, and it ends with its last call.
    bool is_draining = false;

    bool on_trial = false;
    time_point given_up_at;
    std::optional<time_point> last_trial;
    /// Its entry in `timers_`.
    time_point due = never;

    server_status status() const {
      return last_report ? last_report->facts.status : server_status::idle;
    }
    const server_facts& facts() const { return last_report ? last_report->facts : setup.inherited; }
  };

  /// Which copy one slot of a workspace uses.
  struct binding {
    /// The workspace's request, from which another copy can be started.
    acquire request;
    child* copy = nullptr;
    protocol::access_level access = protocol::access_level::none;
    bool is_started = false;
  };

  struct workspace_record {
    workspace_actor handle;
    std::optional<tenant_info> tenant;
    std::int64_t client_count = 0;
    client_identity client;
    std::map<slot_id, binding> slots;
    std::set<std::string> state_keys;
    /// The flow credit that it was sent with events and has yet to return, by `credit_id`.
    std::map<std::uint64_t, flow_credit> open_credits;

    /// The workspace of the host that runs this supervisor.
    bool is_host() const {
      return !tenant && (client.kind == client_kind::host || client.is_command());
    }
    /// The workspace of one of this host's own clients, such as a person at its gateway.
    bool is_child() const { return !tenant && !is_host(); }
  };

  void start(child& running);
  void stop_actors(child& running);
  void restart(child& running, const std::string& fault, bool server_lives);
  void send_command(child& running, server_command command, server_command_handler done);
  void reconnect_others(const child& running, const server_command& command);
  void reschedule(child& running);
  void fail_commands(child& running, const error& cause);
  void publish_report(child& running, server_report report);
  void tell_status(const child& running, const user& who);
  child* sending_child();
  child* used_by_sender(slot_id slot);

  template <class Message>
  void tell(const user& who, Message message) {
    message.slot = who.second;
    send(who.first, std::move(message));
  }

  workspace_record& sending_workspace();
  workspace_record& workspace_of(const user& who) { return workspaces_.at(who.first.address()); }
  void grant_access(const user& who, const server_command& command, bool store_was_asked);
  protocol::placement_step step_for(const child& running, const client_identity& client,
                                    protocol::access_level wanted);
  child* find_copy(const workspace_record& workspace, const binding& used,
                   protocol::access_level wanted);
  child& find_or_start_copy(const workspace_record& workspace, const binding& used,
                            protocol::access_level wanted);
  void bind(const user& who, child& running);
  void move_to(const user& who, child& target);
  void move_away(const user& who);
  void set_owner(child& running, const client_identity& owner);
  void follow_owner(child& running);
  void give_up_second_copy(child& running);
  static protocol::server_state_kind state_kind_of(const child& running);

  static bool suits_roots(const child& running, const workspace_record& workspace,
                          const binding& used);
  void decide_roots(child& running, const workspace_record& workspace, const binding& used);
  void answer_roots(child& running);

  void leave(workspace_record& from, slot_id slot, release_reason why);
  void stop_if_unused(child& running, const workspace_record& last_user, release_reason why);
  void stop_idle_copies(const std::function<bool(const child&)>& is_outdated);
  void stop_earlier_versions(const acquire& request);
  void stop_lingering(child& running);
  void stop_copy(child& running, bool lets_calls_finish);
  void remove(child& running);

  bool must_ask_store(const user& who, const server_command& command);
  void carry_state_over(child& running, workspace_record& workspace, const server_command& command);
  void follow_writers(child& running);
  void on_restart_requested(child& running, protocol::client_id client);
  void record_state(const writer& who, std::uint64_t from, std::uint64_t to);
  void save_written(const std::set<std::string>& state_keys, bool has_written);
  void expire_records_of(const workspace_record& left);

  void offer_trial(child& running);
  time_point next_trial(const child& running) const;

  shared<io_services> io_;
  credentials_actor credentials_;
  /// By id, so oldest first.
  std::map<std::uint64_t, child> children_;
  std::multimap<std::string, child*> by_key_;
  std::map<caf::actor_addr, child*> by_actor_;
  std::map<caf::actor_addr, workspace_record> workspaces_;
  /// When each child is next to be stopped or retried, so that no message has to scan all of them.
  std::set<std::pair<time_point, std::uint64_t>> timers_;
  /// The copies whose `stop_at` is set.
  std::set<std::uint64_t> lingering_;
  /// By sharing key and relayed capabilities: the lists of a copy that no client has owned. A new
  /// copy offers them until it runs.
  std::map<std::string, std::map<std::string, server_facts>> shared_lists_;

  /// By state key.
  std::map<std::string, state_record> states_;
  std::size_t states_after_sweep_ = 0;
  /// The grants that wait for the store, and those that wait for a replaced copy's last report.
  std::map<std::uint64_t, std::pair<user, server_command>> awaiting_store_;
  std::vector<std::pair<user, server_command>> awaiting_drains_;
  std::size_t unconfirmed_drains_ = 0;

  std::size_t live_actors_ = 0;
  std::uint64_t last_child_ = 0;
  std::uint64_t last_ticket_ = 0;
  std::optional<promise<void>> shutdown_;
};

}  // namespace troupe::actors
