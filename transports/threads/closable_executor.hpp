#pragma once

#include <functional>
#include <mutex>
#include <utility>

namespace troupe::transports {

/// Runs tasks later, one at a time and in order. Thread-safe.
using serial_executor = std::function<void(std::function<void()>)>;

/// Hands tasks from any thread to an executor, which need only last until the gate is closed.
class closable_executor {
 public:
  explicit closable_executor(serial_executor run) : run_(std::move(run)) {}

  /// False once the gate is closed, and then `task` never runs.
  bool post(std::function<void()> task) {
    const std::lock_guard lock{mutex_};
    if (!closed_) run_(std::move(task));
    return !closed_;
  }

  /// `last` runs after every task that was let in. A second call does nothing.
  void close(std::function<void()> last) {
    const std::lock_guard lock{mutex_};
    if (!std::exchange(closed_, true)) run_(std::move(last));
  }

 private:
  const serial_executor run_;
  std::mutex mutex_;
  bool closed_ = false;
};

}  // namespace troupe::transports
