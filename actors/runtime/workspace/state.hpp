#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "actors/caf/actor.hpp"
#include "actors/runtime/spawn.hpp"
#include "actors/runtime/workspace/registry.hpp"
#include "actors/runtime/workspace/stored_writers.hpp"
#include "config/hosts/reloading.hpp"

namespace troupe::actors {

/// The workspace actor is one client's view of the servers: it knows which name means which copy.
///
///   loading.cpp          loads and reloads the configuration
///   servers.cpp          follows the servers' reports and tells the catalog
///   candidates.cpp       starts a changed entry beside the server that it is to replace
///   requests.cpp         answers the host
///   access.cpp           gets scopes their access to a copy
///   credentials.cpp      checks that a copy's credentials are still current
///   tenant.cpp           is for a client of the daemon
///   child_workspace.cpp  is for a client of a host, such as a person at its gateway
class workspace_state final : public actor_state<workspace_actor>,
                              private server_registry::listener {
 public:
  workspace_state(pointer actor, workspace_setup setup);

  /// Requests are served in order of arrival, and none while a configuration is being discovered.
  template <class Request, class T>
  void on(Request& request, promise<T> response) {
    backlog_.emplace_back([this, request = std::move(request),
                           reply = std::make_shared<promise<T>>(std::move(response))]() mutable {
      serve(request, reply);
    });
  }
  void on(shut_down& order, promise<void> done);
  void on(await_ready& request, promise<ready_report> response);

  void on(discovered& found);
  void on(files_changed& notice);
  void on(launch_resolved& resolved);
  void on(flushed& done);
  void on(server_report& report);
  void on(server_commands_done& done);
  void on(server_events& batch);
  void on(question_asked& asked);
  void on(question_withdrawn& withdrawn);
  void on(client_count_changed& change);
  void on(tenant_registered& answer);
  void on(access_wanted& wanted);
  void on(act_as_command& order);
  void on(replace_entry& answer);
  void on(watch_registry& request);
  void on(registry_changed& copy);
  void on(stop& order);
  void on_down(const caf::actor_addr& who, const std::string& fault);

  void after_message();
  time_point deadline() const;
  void on_deadline();

 private:
  template <class T>
  using reply_to = const std::shared_ptr<promise<T>>&;
  /// Gets the server, or null and an error if it was released meanwhile.
  using server_command_handler = std::function<void(registered_server*, result<std::string>)>;

  struct pending_server_command {
    server_command_kind kind;
    server_command_handler done;
  };

  /// An open `await_ready`.
  struct barrier {
    ready_options options;
    time_point deadline;
    bool awaits_callbacks;
    std::shared_ptr<promise<ready_report>> reply;
    /// Set until the requests before it have been served, and again once its answer is being
    /// flushed.
    bool held = true;
    std::string last_pending;
  };

  /// What the subscribers have been told about one name.
  struct published_state {
    server_status status = server_status::idle;
    transport_kind transport = transport_kind::stdio;
    server_actor server;
    shared<protocol::tool_offer> offer;
    decltype(server_facts::lists) lists;
    shared<server_info> info;
  };

  void serve(configure& order, reply_to<void> reply);
  void serve(reload& order, reply_to<void> reply);
  void serve(override_settings& order, reply_to<void> reply);
  void serve(trust_entries& order, reply_to<void> reply);
  void discover(std::function<result<config>()> load, std::vector<std::string> to_trust,
                std::function<void(result<void>)> done);
  void reload_files(configuration::missing_files missing, std::function<void(result<void>)> done);
  void use_configuration(shared<config> next);
  void select_servers();
  void use_settings(const settings& rules);
  void watch_files();

  void on_acquired(registered_server& added) override;
  void on_released(const registered_server& gone, bool is_replaced) override;
  void on_changed(const std::string& name, const registered_server* now) override;
  void announce(const std::string& name, const registered_server* now);
  void announce_lists(const std::string& name, const server_facts& facts, published_state& told);
  protocol::client_id login_owner_of(const registered_server& server) const;
  shared<server_spec> spec_of(const registered_server& server) const;
  void start(registered_server& server);
  void send_command(registered_server& server, server_command command, server_command_handler done);
  void log(log_level level, const std::string& server, std::string_view message);
  void send_changes();
  /// Calls `then` once every scope can see the present state.
  void after_flush(std::function<void()> then, bool await_callbacks = false);
  void answer_after_flush(reply_to<void> reply, result<void> outcome);

  void connect_candidate(registered_server& candidate);
  void on_candidate_report(registered_server& candidate, server_report& report);
  void retry_failed_candidates();

  void serve(start_servers& order, reply_to<void> reply);
  void start_barrier(std::uint64_t barrier_id, bool for_start_up, time_point asked);
  void serve(read_configuration& /*request*/, reply_to<shared<config>> reply) {
    reply->deliver(config_);
  }
  void serve(list_servers& request, reply_to<std::vector<server_info>> reply);
  void serve(describe_server& request, reply_to<server_details> reply);
  void serve(connect_server& order, reply_to<server_info> reply);
  void serve(stop_server& order, reply_to<void> reply);
  void serve(fetch_lists& request, reply_to<std::vector<server_list>> reply);
  void serve(read_log& request, reply_to<std::string> reply);
  void serve(resolve_server& request, reply_to<protocol::launch> reply);
  result<registered_server*> find_usable(const std::string& name);
  void gather_lists(const std::vector<registered_server*>& servers, const fetch_lists& request,
                    reply_to<std::vector<server_list>> reply);
  void check_barriers();
  void finish_barrier(std::uint64_t barrier_id);

  void serve(set_supervisor& order, reply_to<void> reply);
  void serve(declare_roots& order, reply_to<void> reply);
  void serve(declare_capabilities& order, reply_to<void> reply);
  void report_entries();
  void register_tenant_then(std::function<void()> then);
  void share(server_spec& spec) const;
  std::string key_of(const registered_server& server) const;
  void renew(registered_server& server);
  static void reveal_earlier_tools(registered_server& server, server_facts& next);
  void report_loss(const registered_server& server);

  bool is_shared() const { return setup_.tenant || setup_.parent; }
  client_identity identity() const;
  std::vector<std::string> state_keys_of(const registered_server& server) const;
  /// The client that a request counts for if the request itself names none.
  client_identity own_requester() const;
  void forget_writes_to(const std::string& name, const client_identity& requester);
  void store_writers_of(const registered_server& server);
  protocol::relayed_capabilities capabilities_for(const registered_server& server) const;
  void use_client_roots(json_text roots);
  bool takes_client_roots(const registered_server& server) const;

  bool hold_for_check(registered_server& server, server_command& command,
                      server_command_handler& done);
  void resume_held(const std::string& name);
  void check_credentials(registered_server& server, bool is_reload);
  void on_checked(slot_id slot, const result<std::string>& digest, bool is_reload);
  void check_all_credentials();
  void after_checks(std::function<void()> then);

  void update_children();

  workspace_setup setup_;
  bool closed_ = false;
  std::deque<std::function<void()>> backlog_;
  /// Set while a configuration is being discovered.
  std::function<void(result<void>)> on_discovered_;
  /// What that finds on the disk. A pool thread writes to these until `discovered` arrives.
  std::shared_ptr<disk_probe> disk_found_;
  std::shared_ptr<configuration::project_code_scan> scan_found_;

  /// How many clients of a gateway are attached.
  std::int64_t client_count_ = 0;
  /// One for each `register_tenant` that has not been answered.
  std::deque<std::function<void()>> pending_registrations_;
  /// Set once a supervisor in another process is gone.
  std::optional<error> supervisor_lost_;

  shared<config> config_;
  shared<string_map> environment_;
  shared<disk_probe> disk_ = std::make_shared<disk_probe>();
  override_settings overrides_;
  shared<settings> rules_;
  configuration::fingerprint_set stored_trust_;
  /// Why `stored_trust_` could not be brought up to date; empty if it is.
  std::string store_problem_;
  /// Stands in for the store if there is none, by project.
  std::map<std::string, configuration::fingerprint_set> granted_trust_;
  std::optional<std::string> filtered_key_;
  io_services::activity watcher_;
  time_point reload_at_ = never;
  /// When a file that has gone is no longer expected back.
  time_point missing_until_ = never;
  configuration::project_code_scan scan_;

  server_registry registry_{*this, setup_.slot_base, setup_.connects_before_replacing};
  std::map<caf::actor_addr, workspace_actor> children_;
  /// The roots of the one client that a gateway serves from this workspace; empty if it has named
  /// none.
  json_text client_roots_;
  declare_capabilities client_capabilities_;
  /// In a cluster: the clients that had written to each server that was replaced.
  writers_by_server earlier_writers_;
  /// What the store has of a coordinator's writers. The first `discover` fills it in.
  std::shared_ptr<writers_by_server> stored_writers_;
  /// By name: the commands that wait for a check of the server's credentials.
  std::map<std::string, std::vector<std::pair<server_command, server_command_handler>>>
      held_commands_;
  std::size_t open_checks_ = 0;
  std::vector<std::function<void()>> after_checks_;
  std::map<std::string, published_state> published_;
  catalog_changes changes_;
  publish pending_events_;

  std::uint64_t last_ticket_ = 0;
  /// By slot and ticket.
  std::map<std::pair<slot_id, std::uint64_t>, pending_server_command> pending_commands_;
  std::map<std::uint64_t, std::function<void()>> flushes_;
  std::map<std::uint64_t, std::function<void(result<protocol::launch>)>> resolutions_;
  std::map<std::uint64_t, barrier> barriers_;
  time_point load_began_;
  /// Unset while servers of the last load are still under way.
  std::optional<time_point> load_ended_;
  std::string last_pending_;
};

}  // namespace troupe::actors
