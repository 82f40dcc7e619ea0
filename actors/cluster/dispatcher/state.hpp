#pragma once

#include <map>
#include <set>

#include "actors/cluster/spawn.hpp"
#include "actors/caf/actor.hpp"
#include "protocol/cluster/placement.hpp"

namespace troupe::actors {

/// The dispatcher, in two parts: `servers.cpp` places servers and passes their messages on, and
/// `nodes.cpp` follows the nodes.
class dispatcher_state final : public actor_state<dispatcher_actor> {
 public:
  dispatcher_state(pointer actor, dispatcher_setup setup);

  void on(acquire& wish);
  void on(release& notice);
  void on(retune& change);
  void on(errand& task);
  void on(server_report& report);
  void on(errands_done& done);
  void on(notices& batch);
  void on(question_asked& asked);
  void on(question_withdrawn& withdrawn);
  void on(vacated& notice);
  void on(stop& /*order*/) { quit(); }
  void settle();
  time_point deadline() const { return review_at_; }
  void on_time() { must_review_ = must_review_ || review_at_ <= now(); }

  void on(attend& change);
  void on(peer_changed& change);
  void on(holdings& found);
  void on(lease_wanted& wish);
  void on(node_leaving& notice);
  void on(list_nodes& wish, promise<std::vector<node_info>> duty);
  void on(drain_node& order, promise<void> duty);

 private:
  using intake = protocol::placement::intake;

  /// A server whose entry has a `node`.
  struct guest {
    /// As an agent gets it.
    acquire wish;
    /// Empty while it waits for one.
    std::string node;
    std::string last_node;
    server_facts facts;
    /// Whether it has to start wherever it comes next, and whether that is a restart.
    bool wanted = false;
    bool was_running = false;
    bool vacating = false;
    time_point waits_since;
    /// Set once it has waited in vain.
    std::optional<error> refusal;
    /// Those that are unanswered, which go to each node in turn.
    std::map<std::uint64_t, errand> errands;

    const std::string& name() const { return wish.spec->entry.name; }
    const std::vector<std::string>& candidates() const { return wish.spec->entry.node; }
  };

  struct node_record {
    /// Null while it is out of reach.
    agent_actor agent;
    /// Whether it has said what it holds.
    bool up = false;
    std::optional<error> failure;
  };

  /// A server that is to run on the coordinator, while it may still be alive on a node.
  struct homecoming {
    time_point fenced_until;
    std::vector<std::function<void()>> orders;
  };

  struct drain_wait {
    std::set<slot_id> moving;
    promise<void> duty;
  };

  void adopt_rules(const shared<settings>& rules);
  template <class Message>
  void run_here(const Message& message);
  void try_to_place(guest& server);
  void place(guest& server, const std::string& node);
  void unplace(guest& server, const error& cause);
  void give_up(guest& server);
  void report(const guest& server);
  bool counts(slot_id slot) const;
  const agent_actor& agent_of(const guest& server) const { return nodes_.at(server.node).agent; }

  bool is_settled(const std::string& node) const;
  std::string node_of(const caf::actor_addr& agent) const;
  void move_drained_servers();
  void answer_waiters();

  dispatcher_setup setup_;
  workspace_actor workspace_;
  shared<settings> rules_;
  protocol::placement placement_;
  std::int64_t attendance_ = 0;
  std::map<std::string, node_record> nodes_;
  std::map<slot_id, guest> guests_;
  std::set<slot_id> waiting_;
  std::map<slot_id, homecoming> homecomings_;
  /// Whether something has happened that may let a server be placed or moved.
  bool must_review_ = false;
  time_point review_at_ = never;
  std::vector<promise<std::vector<node_info>>> listings_;
  std::vector<drain_wait> drains_;
};

}  // namespace troupe::actors
