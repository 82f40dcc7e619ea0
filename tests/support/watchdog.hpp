#pragma once

#include <chrono>

namespace troupe::test {

/// Aborts the process unless it is destroyed in time; one at once. It takes SIGALRM. CAF's own
/// takes a thread, beside which no test could fork: see `fork_alone`.
class watchdog {
 public:
  /// Allows `TROUPE_TEST_SECONDS`, or 120. With 0 it never aborts, which suits a debugger.
  watchdog();
  explicit watchdog(std::chrono::milliseconds allowed);
  ~watchdog();
  watchdog(const watchdog&) = delete;
  watchdog& operator=(const watchdog&) = delete;
};

}  // namespace troupe::test
