#pragma once

#include <set>

#include "protocol/gateway/client_view.hpp"
#include "protocol/gateway/metrics.hpp"
#include "protocol/gateway/resource_map.hpp"
#include "services/gateway/context.hpp"
#include "services/gateway/runtime/runtime_adapter.hpp"
#include "transports/io/timer.hpp"

namespace troupe::serving {

/// The statuses, prompts and resources of a workspace's servers, and the requests that wait for
/// them. An empty `server` means all servers. A task that need not wait runs at once.
class server_listing_cache {
 public:
  using task = std::function<void()>;

  server_listing_cache(gateway_context& context, runtime_adapter& runtime)
      : context_(context), runtime_(runtime), timer_(context.io) {}

  void set_routes(server_routes routes) { routes_ = std::move(routes); }
  /// Returns whether the new status means that the server was restarted.
  bool on_status(const server_info& info);
  void on_list_changed(const list_change& change);

  /// Unset until the first snapshot has arrived.
  const std::optional<server_routes>& routes() const { return routes_; }
  /// The error that keeps a server from having tools, if there is one.
  std::optional<error> failure_of(const std::string& server) const;
  /// The servers that have no tools because they want a login.
  std::vector<std::string> servers_without_login() const;
  /// The server's MCP revision, or empty if that is not known.
  std::string_view revision_of(const std::string& server) const;
  const protocol::server_lists& lists() const { return lists_; }
  /// Valid until the lists change, or this is called with other tools.
  const protocol::resource_map& resources(const protocol::client_view& view);
  /// Unset also if the client may not use the prompt.
  std::optional<protocol::server_item> find_prompt(const protocol::client_view& view,
                                                   const std::string& name);

  /// By server, why a list of that kind is missing.
  std::map<std::string, error> missing_lists(list_kind kind) const;

  /// Waits for the host's start-up window, in which servers that start quickly become ready.
  void after_startup_window(task then);
  /// Waits for servers that are starting and have no cached tools, but only the first time.
  void when_started(const std::string& server, task then);
  /// Waits longer for the same, each time. It is for a client that will not ask again.
  void when_settled(const std::string& server, task then);
  /// Waits until `lists` is up to date, but no longer than `list_wait` for any server.
  void when_listed(const std::string& server, task then);

  /// Begins to wait for each server's first attempt, until whose end `why_not_ready` has a reason.
  void await_start_up();
  /// Empty if the required servers can be used or, if none is required, any.
  std::string_view why_not_ready() const;

  void write_metrics(protocol::metrics_writer& out) const;

 private:
  /// Holds tasks back until `pass`, and runs later ones at once.
  struct startup_barrier {
    bool passed = false;
    std::vector<task> waiting;

    /// Returns whether this is the first to wait.
    bool wait(task then);
    void pass();
  };

  /// One server's status, and how fresh its entry in `lists_` is.
  struct known_server {
    server_info info;
    bool was_connected = false;
    bool stale = true;
    bool loading = false;
    /// Until when a request waits for the lists that are loading.
    protocol::time_point deadline;
    std::map<list_kind, error> failures;
  };

  server_status status_of(const std::string& server) const;
  void note_statuses(const result<std::vector<server_info>>& all);
  void await_start(const std::string& server, bool may_connect);
  void load(const std::string& name, known_server& server);
  /// Drops what was derived from `lists_`, for a change of them.
  protocol::server_lists& edit_lists();
  void end_load(known_server& server);
  protocol::time_point deadline_for(const std::string& server) const;
  void release_list_waiters();

  gateway_context& context_;
  runtime_adapter& runtime_;
  std::optional<server_routes> routes_;
  std::map<std::string, known_server> servers_;
  protocol::server_lists lists_;
  /// Each is made when it is first needed, and is followed by what else it was made for.
  std::optional<protocol::resource_map> resources_;
  std::weak_ptr<const protocol::catalog> mapped_tools_;
  std::optional<protocol::prompt_index> prompts_;
  decltype(protocol::client_view::withheld) withheld_from_prompts_;

  bool has_started_up_ = false;
  startup_barrier window_;
  std::map<std::string, startup_barrier> started_;
  /// When the wait for servers that are starting ends.
  std::optional<protocol::time_point> start_deadline_;
  /// The `deadline` of each server that is loading.
  std::multiset<protocol::time_point> loads_;
  std::vector<std::pair<std::string, task>> list_waiters_;
  transports::timer timer_;
};

}  // namespace troupe::serving
