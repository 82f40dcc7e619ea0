#pragma once

#include <troupe/settings.hpp>

namespace troupe::daemon {

/// How long a process that has drained may take to stop its servers and end.
milliseconds exit_timeout(milliseconds shutdown_grace);

/// Ends this process with `status` and a line on stderr if it still runs after `exit_timeout`,
/// whatever it is waiting for then. The keepers stop the servers without it. Uses `SIGALRM`. A
/// later call replaces the deadline.
void set_exit_deadline(milliseconds shutdown_grace, int status);

}  // namespace troupe::daemon
