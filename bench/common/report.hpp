#pragma once

#include <sys/types.h>

#include <functional>
#include <string_view>

#include "bench/common/workload.hpp"

namespace troupe::bench {

/// A server whose tools are listed.
struct ready_server {
  /// Whose CPU time is reported beside the benchmark's own; zero for nobody's.
  pid_t process = 0;
  long tools = 0;
  double startup_seconds = 0;
};

/// Makes up to that many calls and records each in the tally.
using call_loop = std::function<void(long calls, tally&)>;

/// Warms up, measures and prints one JSON line. Returns the exit status: 0 if every reply was
/// right, else 1.
int measure(const workload& load, const ready_server& server, const call_loop& make_calls);

/// Runs a benchmark's `body`. If it throws, the exit status is 2, after the usage for
/// `std::invalid_argument` and a JSON line with the cause for anything else.
int run_benchmark(std::string_view usage, const std::function<int()>& body);

}  // namespace troupe::bench
