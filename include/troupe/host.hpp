#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/config.hpp>
#include <troupe/pending.hpp>
#include <troupe/scope.hpp>
#include <troupe/status.hpp>
#include <troupe/subscription.hpp>

namespace troupe {

/// Troupe's version, as `MAJOR.MINOR.PATCH`.
std::string_view version();

struct host_options {
  /// If false, servers stay idle until `start`, or until a call or `connect` needs one.
  bool autostart = true;
  /// Reloads when a file that the configuration came from changes.
  bool watch_config = true;
  /// Gets Troupe's own log from `log_level` upwards, one record at a time. Default: no log.
  std::function<void(const log_record&)> logger;
  troupe::log_level log_level = log_level::warning;
};

struct ready_options {
  /// Waits for this server alone.
  std::string server;
  /// Default: the longest start-up timeout of the servers waited for. Zero means no limit.
  std::optional<milliseconds> timeout;
  /// If false, a server is no longer waited for once its own start-up timeout has passed.
  bool wait_for_retries = true;
};

struct reconnect_options {
  /// Instead of sharing an attempt that is under way, makes a new one after it.
  bool fresh = false;
};

struct remove_options {
  /// Keeps the server listed as `removed`, so that `connect` can revive it.
  bool tombstone = true;
};

/// Runs a configuration's servers under a supervisor. Thread-safe.
class host {
 public:
  /// Starts the servers in parallel and returns without waiting for them.
  explicit host(config configuration, host_options options = {});
  /// Shuts down, and waits for the servers' processes and for running callbacks.
  ~host();
  host(host&&) noexcept;
  host& operator=(host&&) noexcept;

  /// Starts every idle server, and from now on those that are added.
  void start();

  /// Ends when all servers have settled or the start-up window has passed.
  pending<ready_report> wait_started() const;

  /// Ends when no server is connecting or reconnecting and tool-change callbacks have returned,
  /// or at the deadline, which is not an error: the report names who is still pending.
  pending<ready_report> wait_ready(ready_options options = {}) const;

  /// Every server as it stands now, sorted by name.
  pending<std::vector<server_info>> servers() const;
  pending<server_details> describe(std::string server) const;

  /// Opens the scope of that name, or returns it if it is open.
  scope open_scope(std::string name);

  /// Starts a server that is idle, failed or removed, and ends when it is connected.
  pending<server_info> connect(std::string server);

  /// The same for an entry of the host's own, which outlasts reloads. An equal entry leaves the
  /// server of that name alone, and a different one replaces it.
  pending<server_info> connect(server_config entry);

  /// Replaces the server's connection and resets its breaker. Concurrent requests share one
  /// reconnect, which goes on if one of them is cancelled.
  pending<server_info> reconnect(std::string server, reconnect_options options = {});

  /// Stops a server and cancels its calls. It is then idle and offers no tools.
  pending<void> disconnect(std::string server);
  pending<void> remove(std::string server, remove_options options = {});

  /// Switches to another configuration. Servers whose entry is unchanged are left alone.
  pending<void> apply(config configuration);

  /// Reads the configuration's files again and applies them. If one is broken, nothing changes.
  pending<void> reload();

  /// Reports each change of a server's status, in order. Callbacks run on the runtime's threads,
  /// one at a time for each subscription.
  subscription on_status(std::function<void(const server_info&)> callback);

  /// Reports that the catalog changed. Changes during the callback cause one more call.
  subscription on_tools_changed(std::function<void()> callback);

  /// Cancels every pending operation and stops the servers. Ends when their processes are gone.
  /// May be repeated.
  pending<void> shutdown();

  class impl;
  explicit host(std::shared_ptr<impl> state);

 private:
  std::shared_ptr<impl> impl_;
};

}  // namespace troupe
