#pragma once

#include <algorithm>
#include <deque>
#include <map>

#include "actors/cluster/spawn.hpp"
#include "actors/caf/actor.hpp"

namespace troupe::actors {

/// A node's agent, in two parts: `servers.cpp` starts and stops what the coordinator places here,
/// and `coordinator.cpp` keeps the lease and passes messages between the two.
class agent_state final : public actor_state<agent_actor> {
 public:
  agent_state(pointer actor, agent_setup setup) : actor_state(actor), setup_(std::move(setup)) {}

  void on(take_charge& order);
  void on(acquire& wish);
  void on(drop_unclaimed& order);
  void on(release& order);
  void on(retune& change);
  void on(errand& task);
  void on(attend& change);
  void on(lease_granted& grant);
  void on(vacate& order);
  void on(drain_node& order) { draining_ = order.draining; }
  void on(leave_cluster& order, promise<void> done);
  void on(server_report& report);
  void on(errands_done& done);
  void on(notices& batch);
  void on(receipt& returned);
  void on(question_asked& asked);
  void on(question_withdrawn& withdrawn) { tell_coordinator(withdrawn.slot, withdrawn); }
  void on(follow& wish);
  void on(stop& /*order*/) { quit(); }
  void on_down(const caf::actor_addr& who, const std::string& fault);
  void settle();
  time_point deadline() const;
  void on_time();

 private:
  /// A server that runs here for the coordinator.
  struct holding {
    std::string key;
    std::string name;
    std::uint64_t lease_term = 0;
    milliseconds drain_timeout{0};
    /// 0 until the present coordinator has claimed it.
    slot_id far_slot = 0;
    std::optional<server_report> last_report;
    /// Set while it winds down.
    std::optional<time_point> vacate_by;
    /// The latest that went to the coordinator. Their answers do not pass here.
    std::deque<std::uint64_t> questions;

    server_actor server() const { return last_report ? last_report->server : server_actor{}; }
  };

  slot_id start(const acquire& wish, bool leased);
  void wind_up(slot_id slot);
  void drop(slot_id slot, bool lets_calls_finish = false);

  template <class Predicate>
  void drop_all(Predicate matches) {
    for (auto next = held_.begin(); next != held_.end();)
      if (const auto& [slot, held] = *next++; matches(held)) drop(slot);
  }

  void lose_coordinator();
  void refuse(const server_actor& asker, std::uint64_t question);
  void announce(const holding& held, const server_actor& server);

  template <class Message>
  void tell_coordinator(slot_id slot, Message message) {
    if (!is_claimed(slot)) return;
    message.slot = held_.at(slot).far_slot;
    send(coordinator_, std::move(message));
  }

  bool is_from_coordinator() const;
  bool is_claimed(slot_id slot) const;
  slot_id own_slot(slot_id far_slot) const;

  agent_setup setup_;
  dispatcher_actor coordinator_;
  std::int64_t attendance_ = 0;
  bool draining_ = false;
  bool leaving_ = false;
  std::vector<promise<void>> farewells_;
  std::map<caf::actor_addr, branch_actor> followers_;

  std::uint64_t term_ = 0;
  time_point lease_ends_ = never;
  time_point renew_at_ = never;
  milliseconds renewal_pause_{500};

  /// For slots, tickets and loans.
  std::uint64_t last_number_ = 0;
  std::map<slot_id, holding> held_;
  std::map<std::string, slot_id> by_key_;
  std::map<slot_id, slot_id> by_far_slot_;
  std::map<caf::actor_addr, slot_id> by_server_;
  time_point next_eviction_ = never;
  /// Each errand's slot, and the coordinator's ticket.
  std::map<std::uint64_t, std::pair<slot_id, std::uint64_t>> tickets_;
  std::map<std::uint64_t, receipt> loans_;
};

}  // namespace troupe::actors
