#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>

#include "actors/caf/actor.hpp"
#include "actors/cluster/spawn.hpp"

namespace troupe::actors {

/// The workspace replica, which gives a joined host the coordinator's servers beside its own.
/// `routes.cpp` tells the catalog where calls go, and `requests.cpp` takes each request of the host
/// to the workspace that it is for.
class workspace_replica_state final : public actor_state<workspace_replica_actor> {
 public:
  workspace_replica_state(pointer actor, workspace_replica_setup setup);

  /// Requests wait while the coordinator's catalog is on its way.
  template <class Request, class T>
  void on(Request& request, promise<T> response) {
    backlog_.emplace_back([this, request = std::move(request),
                           reply = std::make_shared<promise<T>>(std::move(response))] {
      serve(request, [reply](result<T>&& outcome) { reply->deliver(std::move(outcome)); });
    });
  }

  void on(shut_down& request, promise<void> response);
  void on(set_local_workspace& given) { local_workspace_ = std::move(given.workspace); }
  void on(client_count_changed& change);
  void on(flush& request) { send(setup_.catalog, std::move(request)); }
  void on(flushed& done);
  void on(launch_resolved& resolved);
  void on(stop& /*request*/) { quit(); }

  void on(catalog_changes& changes);
  void on(publish& batch);
  void on(full_catalog_next& notice) { next_incarnation_ = notice.incarnation; }
  void on(server_events& batch) { send(setup_.catalog, publish{std::move(batch.events)}); }
  void on(node_addresses& nodes) { send(setup_.peers, std::move(nodes)); }
  void on(server_keys& changes);
  void on(servers_placed& placed);
  void on(peer_changed& change);
  bool on_unhandled(const unhandled_message& message);
  void after_message();
  time_point deadline() const;
  void on_deadline();

 private:
  template <class T>
  using sink = std::function<void(result<T>)>;
  /// Gets an empty message if there will be no reply.
  using reply_handler = std::function<void(const any_message&)>;

  /// What this member knows about the coordinator or a node.
  struct peer_status {
    /// Its route publisher or its worker; null while it is out of reach.
    any_actor actor;
    std::optional<error> failure;
    /// Until this time, calls wait for the peer to come back.
    time_point give_up_at = never;
    bool is_given_up = false;
    /// The servers that a node says it runs, by name.
    std::map<std::string, placed_server> servers;
  };

  /// One of the coordinator's servers.
  struct coordinator_server {
    /// The route as the coordinator published it.
    route published;
    std::uint64_t incarnation = 0;
    /// This member's own slot for the server, which outlasts a restart of the coordinator. Scopes
    /// keep their grants by slot.
    slot_id slot = 0;
    /// Whether `published` is from before the coordinator was last lost.
    bool is_carried_over = false;
    std::optional<server_info> info;
  };

  void serve(const configure& request, const sink<void>& done);
  void serve(const reload& request, const sink<void>& done) {
    ask_both(any_message{request}, done);
  }
  void serve(const override_settings& request, const sink<void>& done) {
    ask_both(any_message{request}, done);
  }
  void serve(const trust_entries& request, const sink<void>& done) {
    ask_coordinator(request, done);
  }
  void serve(const start_servers& request, const sink<void>& done) {
    ask_both(any_message{request}, done);
  }
  void serve(const await_ready& request, const sink<ready_report>& done);
  void serve(const list_servers& request, const sink<std::vector<server_info>>& done);
  void serve(const describe_server& request, const sink<server_details>& done) {
    ask_owner(request, done);
  }
  void serve(connect_server request, const sink<server_info>& done);
  void serve(stop_server request, const sink<void>& done);
  void serve(const fetch_lists& request, const sink<std::vector<server_list>>& done);
  void serve(const read_log& request, const sink<std::string>& done) { ask_owner(request, done); }
  void serve(const resolve_server& request, const sink<protocol::launch>& done);

  template <class T, class Message>
  void ask_local(const Message& request, const sink<T>& done);
  template <class T, class Message>
  void ask_coordinator(const Message& request, const sink<T>& done);
  /// Asks the workspace that has `request.server`.
  template <class T, class Message>
  void ask_owner(const Message& request, const sink<T>& done);
  void ask_both(const any_message& request, const sink<void>& done);

  // These do the work of the above without the messages' types, and so are compiled only once.
  void send_request(caf::abstract_actor* receiver, any_message message, reply_handler done);
  void send_to_coordinator(any_message message, const reply_handler& done);
  template <class T>
  reply_handler unwrapping(sink<T> done);

  void after_flush(std::function<void()> then);
  error coordinator_failure() const;

  void take_routes(catalog_changes& changes);
  void take_route(const std::string& name, route next, bool after_loss);
  route usable_route(const std::string& name, const coordinator_server& server);
  void reroute(const std::string& name);
  void reroute_all(const std::string& node);
  peer_status& status_of(const std::string& node);
  server_info last_known(const std::string& name, const coordinator_server& server);

  const actor_context& context_;
  workspace_replica_setup setup_;
  workspace_actor local_workspace_;
  std::set<std::string> local_names_;

  /// Null while the coordinator is out of reach.
  workspace_actor coordinator_workspace_;
  route_publisher_actor publisher_;
  /// Whether the coordinator is in reach and its routes have arrived.
  bool is_joined_ = false;
  /// Whether those routes are on their way.
  bool is_joining_;
  std::uint64_t incarnation_ = 0;
  std::optional<std::uint64_t> next_incarnation_;
  std::int64_t client_count_ = 0;

  std::map<std::string, peer_status> peers_;
  std::map<std::string, coordinator_server> coordinator_servers_;
  string_map keys_;
  /// Starts far above the slots of the member's own workspace.
  slot_id last_slot_ = slot_id{1} << 32;
  catalog_changes changes_;

  std::deque<std::function<void()>> backlog_;
  /// The handlers of the open requests are kept here, so that shutting down can drop them.
  std::map<std::uint64_t, reply_handler> awaited_;
  std::uint64_t last_ticket_ = 0;
  std::map<std::uint64_t, std::function<void()>> flushes_;
  std::map<std::uint64_t, sink<protocol::launch>> resolutions_;
};

}  // namespace troupe::actors
