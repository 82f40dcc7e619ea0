#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "protocol/time.hpp"
#include "services/daemon/copy_access.hpp"
#include "services/daemon/runtime_access.hpp"
#include "services/daemon/service/relay_tenant.hpp"
#include "services/daemon/socket/instance_lock.hpp"
#include "services/daemon/socket/unix_socket_stream.hpp"
#include "services/web/web_service.hpp"
#include "transports/io/timer.hpp"
#include "transports/threads/thread_pool.hpp"

namespace troupe::daemon {

/// What a `daemon_client_manager` gets from the process that runs it.
struct daemon_setup {
  transports::unique_fd listener;
  std::string socket_path;
  /// Whether the daemon removes the socket's file when it drains. False under a service manager.
  bool owns_socket = true;
  string_map environment;
  std::string log_path;
  log_sink log;
  audit_sink audit;
  /// Called once the daemon has drained, with its settings.
  std::function<void(const settings&)> on_drained;
  web::front_end page;
};

/// The core of the daemon: owns the shared host, and serves the clients of the control socket.
/// `daemon_client_manager.cpp` accepts and drops them, `requests.cpp` and `copy_requests.cpp`
/// answer them, `chats.cpp` offers them chats, and `web.cpp` opens the browser workspace. It has a
/// thread of its own, which no MCP message passes through.
class daemon_client_manager {
 public:
  explicit daemon_client_manager(daemon_setup setup);
  /// Drops the clients, and waits for the servers' processes.
  ~daemon_client_manager();

  /// Both are thread-safe. A second `stop` ends the wait for running calls.
  void reload();
  void stop();

 private:
  /// One connection to the control socket.
  struct client_state {
    std::uint64_t id = 0;
    pid_t pid = 0;
    std::shared_ptr<transports::unix_socket_stream> connection;
    bool has_sent_hello = false;
    /// Set for a relay.
    std::shared_ptr<relay_tenant> attached;
    std::string server;
    /// Set for a command. A shell is not `busy` between its commands.
    services::bridge_handle bridge;
    bool busy = false;
    /// Set for a connection that carries chats. A drain neither drops it nor waits for it, so that
    /// it hears how the turns end.
    services::bridge_handle chat_bridge;
    /// Set while it calls one copy.
    std::shared_ptr<void> call;
  };

  void await_clients();
  void accept_clients();
  void add_client(transports::unique_fd socket);
  void watch_socket();
  void drop(std::uint64_t id);
  void destroy_tenant(std::shared_ptr<relay_tenant> left);
  void drain(bool for_restart);
  void limit_drain(protocol::time_point began);
  void finish_if_drained();
  void finish();
  void log(std::string message, log_level level = log_level::info) const;

  void on_record(client_state& from, const control_record& fields);
  void on_hello(client_state& from, const control_record& hello);
  void attach(client_state& from, const control_record& hello);
  void finish_attach(client_state& to, const std::shared_ptr<relay_tenant>& opened);
  void open_server_bridge(client_state& from, const control_record& hello);
  void reload_for(std::uint64_t asker, const std::string& project);
  std::string status_json(std::vector<running_copy> copies) const;
  static control_record answer();
  static void refuse(client_state& to, const error& failure);

  /// False if the request is not about one copy or about calls.
  bool serve_copy_request(client_state& from, const control_record& hello);
  void list_calls(client_state& from, const control_record& hello) const;
  void call_copy(client_state& from, const control_record& hello);

  void open_chat_socket();
  void close_chat_socket();
  void open_chat_bridge(client_state& from);
  void await_turns();

  web::web_service& workspace();
  void open_workspace(client_state& from, const control_record& hello);

  /// Calls `then(client, outcome)` on this thread, if the client is still there.
  template <class T, class Then>
  void after(const pending<T>& operation, std::uint64_t id, Then then) {
    operation.then([this, id, then](const result<T>& outcome) {
      io_.post([this, id, then, outcome] {
        if (const auto found = clients_.find(id); found != clients_.end())
          then(found->second, outcome);
      });
    });
  }

  daemon_setup setup_;
  const std::string store_;
  const transports::unique_fd store_pin_;
  const socket_file socket_file_;
  /// Read at the start, and again when a drain begins.
  settings settings_;
  const transports::client_budgets budgets_;
  const std::shared_ptr<activity_log> activity_ = std::make_shared<activity_log>();
  transports::reactor io_;
  std::optional<host> owner_;
  std::optional<chats> chats_;
  /// Keeps the last clients' chat bridges open until the last turns have their results.
  std::vector<services::bridge_handle> chat_bridges_;
  /// Null until it is first used.
  std::unique_ptr<web::web_service> web_;
  std::shared_ptr<void> chat_socket_;
  std::optional<socket_file> chat_socket_file_;
  /// Reads configurations, and waits for tenants to end.
  transports::thread_pool blocking_{4};

  transports::watched_fd listener_;
  std::shared_ptr<void> socket_watch_;
  transports::timer timer_{io_};
  /// Whether clients wait in the socket's queue, because `accept` fails.
  bool is_accept_failing_ = false;
  std::map<std::uint64_t, client_state> clients_;
  std::uint64_t last_client_ = 0;
  transports::timer trim_timer_{io_};
  bool awaits_turns_ = false;
  bool draining_ = false;
  bool finished_ = false;
};

}  // namespace troupe::daemon
