#pragma once

#include <string>

#include <troupe/config.hpp>
#include <troupe/gateway.hpp>

#include "services/daemon/socket/instance_lock.hpp"
#include "services/web/web_service.hpp"

namespace troupe::daemon {

/// The listening socket and the held lock, which a process needs in order to be the daemon.
struct startup_handles {
  transports::unique_fd listener;
  transports::unique_fd lock;
  /// False if the socket belongs to systemd.
  bool owns_socket = true;
};

/// The hidden command that `detach` runs. It gets its handles from `inherited_handles`.
constexpr const char* detached_command = "daemon-process";
result<startup_handles> inherited_handles();

/// The socket of systemd's socket activation, if this process was given one.
transports::unique_fd activated_listener(const string_map& environment);

/// Starts the daemon in a session of its own, with none of the caller's files or folder.
result<void> detach(const startup_handles& given, const string_map& environment);

/// Whether this process descends from a server or an engine that Troupe runs. If so, that one's
/// keeper will end this process too, whatever it does to detach.
bool is_under_keeper();
constexpr const char* under_keeper_warning =
    "the daemon was started inside a server or a chat that Troupe runs, and will end with that; "
    "run `troupe daemon restart` outside it";

/// Runs the daemon until it is told to stop. No other thread may be handling signals.
result<void> run(startup_handles given, const string_map& environment,
                 std::string (*audit_line)(const call_record&), const web::front_end& page);

/// The id of the daemon that runs in that folder, or ran there last. Empty if unknown.
std::string last_pid(const daemon_folder& folder);

}  // namespace troupe::daemon
