#pragma once

#include <map>
#include <set>

#include "actors/caf/actor.hpp"
#include "actors/cluster/spawn.hpp"
#include "protocol/cluster/placement.hpp"

namespace troupe::actors {

/// The dispatcher, in two parts: `servers.cpp` places servers and passes their messages on, and
/// `nodes.cpp` follows the nodes.
class dispatcher_state final : public actor_state<dispatcher_actor> {
 public:
  dispatcher_state(pointer actor, dispatcher_setup setup);

  void on(acquire& request);
  void on(release& notice);
  void on(update_settings& change);
  void on(server_command& command);
  void on(server_report& report);
  void on(server_commands_done& done);
  void on(server_events& batch);
  void on(question_asked& asked);
  void on(question_withdrawn& withdrawn);
  void on(server_evicted& notice);
  void on(stop& /*request*/) { quit(); }
  void after_message();
  time_point deadline() const { return next_placement_at_; }
  void on_deadline() { needs_placement_ = needs_placement_ || next_placement_at_ <= now(); }

  void on(client_count_changed& change);
  void on(peer_changed& change);
  void on(node_inventory& found);
  void on(renew_lease& request);
  void on(node_leaving& notice);
  void on(list_nodes& request, promise<std::vector<node_info>> response);
  void on(drain_node& request, promise<void> response);

 private:
  using availability = protocol::placement::availability;

  /// A server whose entry has a `node`.
  struct node_server {
    /// As an agent gets it.
    acquire request;
    /// Empty while it waits for one.
    std::string node;
    std::string last_node;
    server_facts facts;
    /// Whether it has to start wherever it comes next, and whether that is a restart.
    bool wanted = false;
    bool was_running = false;
    bool is_evicting = false;
    time_point waits_since;
    /// Set once it has waited in vain.
    std::optional<error> refusal;
    /// Those that are unanswered, which go to each node in turn.
    std::map<std::uint64_t, server_command> pending_commands;

    const std::string& name() const { return request.spec->entry.name; }
    const std::vector<std::string>& candidates() const { return request.spec->entry.node; }
  };

  struct node_record {
    /// Null while it is out of reach.
    node_worker_actor worker;
    /// Whether it has said what it holds.
    bool up = false;
    std::optional<error> failure;
  };

  /// A server that is to run on the coordinator, while it may still be alive on a node.
  struct deferred_start {
    time_point fenced_until;
    std::vector<std::function<void()>> deferred_sends;
  };

  struct drain_wait {
    std::set<slot_id> moving;
    promise<void> response;
  };

  void apply_settings(const shared<settings>& rules);
  template <class Message>
  void run_here(const Message& message);
  void try_to_place(node_server& server);
  void place(node_server& server, const std::string& node);
  void unplace(node_server& server, const error& cause);
  void give_up(node_server& server);
  void report(const node_server& server);
  bool is_from_current_runner(slot_id slot) const;
  const node_worker_actor& worker_of(const node_server& server) const {
    return nodes_.at(server.node).worker;
  }

  bool has_been_tried(const std::string& node) const;
  std::string node_of(const caf::actor_addr& worker) const;
  void move_drained_servers();
  void answer_waiters();

  dispatcher_setup setup_;
  workspace_actor workspace_;
  shared<settings> rules_;
  protocol::placement placement_;
  std::int64_t client_count_ = 0;
  std::map<std::string, node_record> nodes_;
  std::map<slot_id, node_server> servers_;
  std::set<slot_id> waiting_;
  std::map<slot_id, deferred_start> deferred_starts_;
  /// Whether something has happened that may let a server be placed or moved.
  bool needs_placement_ = false;
  time_point next_placement_at_ = never;
  std::vector<promise<std::vector<node_info>>> listings_;
  std::vector<drain_wait> drains_;
};

}  // namespace troupe::actors
