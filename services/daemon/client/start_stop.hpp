#pragma once

// Starts and stops the daemon, by the rules of `instance_lock`.

#include "services/daemon/client/cli_daemon_client.hpp"
#include "services/daemon/service/daemon_process.hpp"

namespace troupe::daemon {

/// Each gives whether a daemon was running before. `start` leaves that one alone. `stop` and
/// `restart` wait until it has exited.
result<bool> start(const cli_daemon_client& client);
result<bool> stop(const cli_daemon_client& client);
result<bool> restart(const cli_daemon_client& client);

/// Takes what this process needs to be the daemon itself. Fails if another is running.
result<startup_handles> acquire_startup_handles(const cli_daemon_client& client);

}  // namespace troupe::daemon
