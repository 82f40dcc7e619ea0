#pragma once

#include <map>
#include <set>

#include "actors/caf/actor.hpp"
#include "actors/cluster/spawn.hpp"
#include "protocol/cluster/placement.hpp"

namespace troupe::actors {

/// The dispatcher, which decides where each of the coordinator's servers runs. `servers.cpp` places
/// the servers and passes their messages on, and `nodes.cpp` tracks the nodes.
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
    /// What a node's worker is sent when the server is placed there.
    acquire request;
    /// Empty while the server waits for a node.
    std::string node;
    std::string last_node;
    server_facts facts;
    /// Whether the workspace has asked for the server to start.
    bool wanted = false;
    /// Whether it ran on its last node, so that its next start is a restart.
    bool was_running = false;
    bool is_evicting = false;
    time_point waits_since;
    /// Set once the dispatcher has given up waiting for a node.
    std::optional<error> refusal;
    /// The commands that have no answer yet, by ticket. They are sent again after each move.
    std::map<std::uint64_t, server_command> pending_commands;

    const std::string& name() const { return request.spec->entry.name; }
    const std::vector<std::string>& candidates() const { return request.spec->entry.node; }
  };

  /// A node of the configuration.
  struct node_record {
    /// Null while the node is out of reach.
    node_worker_actor worker;
    /// Whether its `node_inventory` has arrived.
    bool up = false;
    std::optional<error> failure;
  };

  /// Holds back the messages for a server that is to run on the coordinator, while it may still be
  /// alive on a node.
  struct deferred_start {
    time_point fenced_until;
    std::vector<std::function<void()>> deferred_sends;
  };

  /// A `drain_node` request that waits for the servers in `moving` to arrive elsewhere.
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
