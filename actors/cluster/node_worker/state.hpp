#pragma once

#include <algorithm>
#include <deque>
#include <map>

#include "actors/caf/actor.hpp"
#include "actors/cluster/spawn.hpp"

namespace troupe::actors {

/// A node's worker, which runs the servers that the coordinator places here. `servers.cpp` starts
/// and stops them. `coordinator.cpp` keeps the lease, and passes messages between the servers and
/// the coordinator. The worker has slots and tickets of its own, since it outlasts a coordinator.
class node_worker_state final : public actor_state<node_worker_actor> {
 public:
  node_worker_state(pointer actor, node_worker_setup setup)
      : actor_state(actor), setup_(std::move(setup)) {}

  void on(claim_node& request);
  void on(acquire& request);
  void on(release_unclaimed& request);
  void on(release& request);
  void on(update_settings& change);
  void on(server_command& command);
  void on(client_count_changed& change);
  void on(lease_granted& grant);
  void on(evict_server& request);
  void on(drain_node& request) { draining_ = request.draining; }
  void on(leave_cluster& request, promise<void> done);
  void on(server_report& report);
  void on(server_commands_done& done);
  void on(launch_resolved& resolved);
  void on(server_events& batch);
  void on(flow_credit& returned);
  void on(question_asked& asked);
  void on(question_withdrawn& withdrawn) { tell_coordinator(withdrawn.slot, withdrawn); }
  void on(subscribe_replica& request);
  void on(stop& /*request*/) { quit(); }
  void on_down(const caf::actor_addr& who, const std::string& fault);
  void after_message();
  time_point deadline() const;
  void on_deadline();

 private:
  /// A server that runs here for the coordinator.
  struct hosted_server {
    std::string key;
    /// As this node runs it.
    shared<server_spec> spec;
    shared<settings> rules;
    /// 0 until the present coordinator has claimed it.
    slot_id coordinator_slot = 0;
    std::optional<server_report> last_report;
    /// Set while the server finishes its calls before it leaves this node.
    std::optional<time_point> evict_by;
    /// The server's latest questions, which are refused if the coordinator is lost. Some may have
    /// been answered, since answers go straight to the server.
    std::deque<std::uint64_t> questions;

    const std::string& name() const { return spec->entry.name; }
    bool is_leased() const { return spec->lease_term != 0; }
    server_actor server() const { return last_report ? last_report->server : server_actor{}; }
  };

  slot_id start(const acquire& request, bool leased);
  void begin_eviction(slot_id slot);
  void drop(slot_id slot, bool lets_calls_finish = false);

  template <class Predicate>
  void drop_all(Predicate matches) {
    for (auto next = servers_.begin(); next != servers_.end();)
      if (const auto& [slot, hosted] = *next++; matches(hosted)) drop(slot);
  }

  void answer_command(std::uint64_t ticket, const result<std::string>& outcome);
  void lose_coordinator();
  void refuse(const server_actor& asker, std::uint64_t question);
  void announce(const hosted_server& hosted, const server_actor& server);

  template <class Message>
  void tell_coordinator(slot_id slot, Message message) {
    if (!is_claimed(slot)) return;
    message.slot = servers_.at(slot).coordinator_slot;
    send(coordinator_, std::move(message));
  }

  bool is_from_coordinator() const;
  bool is_claimed(slot_id slot) const;
  slot_id local_slot(slot_id coordinator_slot) const;

  node_worker_setup setup_;
  dispatcher_actor coordinator_;
  std::int64_t client_count_ = 0;
  bool draining_ = false;
  bool leaving_ = false;
  std::vector<promise<void>> leave_responses_;
  std::map<caf::actor_addr, workspace_replica_actor> replicas_;

  /// The lease's current term, or 0 without a lease.
  std::uint64_t term_ = 0;
  time_point lease_ends_ = never;
  time_point renew_at_ = never;
  milliseconds renewal_pause_{500};

  /// Numbers slots, tickets and credits.
  std::uint64_t last_number_ = 0;
  std::map<slot_id, hosted_server> servers_;
  std::map<std::string, slot_id> by_key_;
  std::map<slot_id, slot_id> by_coordinator_slot_;
  std::map<caf::actor_addr, slot_id> by_server_;
  time_point next_eviction_ = never;
  /// For each open command, by this node's ticket: its slot and the coordinator's ticket.
  std::map<std::uint64_t, std::pair<slot_id, std::uint64_t>> tickets_;
  std::map<std::uint64_t, flow_credit> open_credits_;
};

}  // namespace troupe::actors
