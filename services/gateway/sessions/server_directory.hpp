#pragma once

#include <set>

#include "protocol/gateway/client_view.hpp"
#include "services/gateway/backend.hpp"
#include "services/gateway/runtime/runtime_adapter.hpp"
#include "transports/io/timer.hpp"

namespace troupe::serving {

/// What a gateway knows of its host's servers, and the requests that wait to know more. Where a
/// `server` is empty, it means all of them. A task may run at once.
class server_directory {
 public:
  using task = std::function<void()>;

  server_directory(gateway_context& context, runtime_adapter& runtime)
      : context_(context), runtime_(runtime), timer_(context.io) {}

  void set_routes(server_routes routes) { routes_ = std::move(routes); }
  /// Returns whether this says that the server was restarted.
  bool on_status(const server_info& info);
  void on_list_changed(const list_change& change);

  /// Unset before the host has said.
  const std::optional<server_routes>& routes() const { return routes_; }
  /// Why a server cannot be expected to have tools, if so.
  std::optional<error> failure_of(const std::string& server) const;
  /// Empty if it is not known.
  std::string_view revision_of(const std::string& server) const;
  const protocol::server_lists& lists() const { return lists_; }

  /// Waits for the start-up window.
  void after_startup_window(task then);
  /// Waits for servers that are starting and have no cached tools, but only the first time.
  void when_started(const std::string& server, task then);
  /// Waits until `lists` is up to date, but no longer than `list_wait` for any server.
  void when_listed(const std::string& server, task then);

  void write_metrics(protocol::metrics_writer& out) const;

 private:
  struct barrier {
    bool passed = false;
    std::vector<task> waiting;

    /// Returns whether this is the first to wait.
    bool wait(task then);
    void pass();
  };

  struct known_server {
    server_info info;
    bool was_connected = false;
    bool stale = true;
    bool loading = false;
    /// Until when a list waits for the load.
    protocol::time_point deadline;
  };

  void await_start(const std::string& server, bool may_connect);
  void load(const std::string& name, known_server& server);
  void end_load(known_server& server);
  protocol::time_point deadline_for(const std::string& server) const;
  void release_readers();

  gateway_context& context_;
  runtime_adapter& runtime_;
  std::optional<server_routes> routes_;
  std::map<std::string, known_server> servers_;
  protocol::server_lists lists_;

  barrier window_;
  std::map<std::string, barrier> started_;
  /// When the wait for servers that are starting ends.
  std::optional<protocol::time_point> start_deadline_;
  /// The `deadline` of each server that is loading.
  std::multiset<protocol::time_point> loads_;
  std::vector<std::pair<std::string, task>> readers_;
  transports::timer timer_;
};

}  // namespace troupe::serving
