#include "services/daemon/client/start_stop.hpp"

#include "services/daemon/service/exit_deadline.hpp"

namespace troupe::daemon {
namespace {

/// Waits long enough for a drain, and for the servers to stop after it.
instance_lock::wait_condition until_old_daemon_is_overdue(const cli_daemon_client& client) {
  using std::chrono::steady_clock;
  const auto loaded = load_config("/");
  const auto rules = loaded ? loaded->settings : settings{};
  const auto drain = rules.gateway.drain_timeout;
  const auto end =
      steady_clock::now() + drain + exit_timeout(rules.shutdown_grace) + std::chrono::seconds{5};
  return [&client, drain, end] {
    return !client.hooks().interrupted() && (drain.count() == 0 || steady_clock::now() < end);
  };
}

result<bool> is_running(const cli_daemon_client& client) {
  const auto status = client.status();
  return status ? result<bool>{!status->empty()} : status.error();
}

/// Holds the start-up lock from the stop to the start, so that no relay of another version can
/// start its own daemon in between.
result<bool> stop_then_start(const cli_daemon_client& client, bool stops, bool starts) {
  const auto folder = client.folder();
  const auto locks = instance_lock::open(folder);
  const auto startup_lock =
      locks ? locks->lock_startup(until_old_daemon_is_overdue(client)) : locks.error();
  if (!startup_lock) return startup_lock.error();
  auto was_running = stops ? client.request_stop(starts) : is_running(client);
  if (!was_running || (*was_running && !stops)) return was_running;
  auto lock = locks->acquire(until_old_daemon_is_overdue(client));
  if (!lock) return lock.error();
  // If the socket still answers, a service manager holds it, and starts the next daemon itself.
  if (!starts || (stops && unique_fd{control::dial(folder.path.c_str(), folder.is_in_shared_dir)}))
    return was_running;

  auto listener = locks->listen();
  if (!listener) return listener.error();
  if (is_under_keeper()) client.hooks().warn(under_keeper_warning);
  // This process keeps no copy of the socket, so a daemon that fails to start hangs up on clients.
  const auto started = detach({std::move(*listener), std::move(*lock)}, client.environment());
  return started ? was_running : started.error();
}

}  // namespace

result<bool> start(const cli_daemon_client& client) {
  return stop_then_start(client, false, true);
}

result<bool> stop(const cli_daemon_client& client) {
  return stop_then_start(client, true, false);
}

result<bool> restart(const cli_daemon_client& client) {
  return stop_then_start(client, true, true);
}

result<startup_handles> acquire_startup_handles(const cli_daemon_client& client) {
  const auto locks = instance_lock::open(client.folder());
  if (!locks) return locks.error();
  // Socket activation must not wait for the start-up lock. The client that caused it may hold that.
  if (auto activated = activated_listener(client.environment())) {
    auto lock = locks->acquire(until_old_daemon_is_overdue(client));
    if (!lock) return lock.error();
    return startup_handles{std::move(activated), std::move(*lock), false};
  }
  const auto startup_lock = locks->lock_startup(until_old_daemon_is_overdue(client));
  const auto has_rival = startup_lock ? is_running(client) : startup_lock.error();
  if (!has_rival) return has_rival.error();
  if (*has_rival)
    return error{errc::usage, "a daemon is already running; `troupe daemon stop` ends it"};
  auto lock = locks->acquire(until_old_daemon_is_overdue(client));
  auto listener = lock ? locks->listen() : lock.error();
  if (!listener) return listener.error();
  return startup_handles{std::move(*listener), std::move(*lock)};
}

}  // namespace troupe::daemon
