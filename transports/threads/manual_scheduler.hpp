#pragma once

#include <chrono>
#include <functional>

namespace troupe::transports {

/// Takes the place of threads and of real time in a host's unit test. Its tasks run only while
/// somebody waits, so every wait for them must go through it. Thread-safe.
class manual_scheduler {
 public:
  static constexpr auto no_limit = std::chrono::nanoseconds::max();

  virtual ~manual_scheduler() = default;

  /// Queues a task, which may call `wait`.
  virtual void post(std::function<void()> task) = 0;

  /// Lets the tasks run until `done` holds or `limit` has passed on the virtual clock, and returns
  /// `done()`. With `no_limit`, throws `std::logic_error` if `done` can never hold.
  virtual bool wait(const std::function<bool()>& done, std::chrono::nanoseconds limit) = 0;

  /// Runs all that can run without time passing.
  void run_until_idle() {
    wait([] { return false; }, {});
  }
};

}  // namespace troupe::transports
