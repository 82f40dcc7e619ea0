#pragma once

#include <sys/types.h>

namespace troupe::bench {

/// Sleeps for `seconds` and prints one JSON line: how often the threads of this process and of
/// `keeper` were switched out meanwhile, and their resident memory. The calling thread's own
/// sleep is not counted.
void report_idle_cost(pid_t keeper, double seconds);

}  // namespace troupe::bench
