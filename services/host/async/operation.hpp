#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <troupe/pending.hpp>

#include "services/host/async/callbacks.hpp"

namespace troupe::services {

/// The part of an `operation` that does not depend on the type of its outcome: whether it has
/// ended, and which threads and callbacks wait for that.
class completion_state {
 public:
  explicit completion_state(std::shared_ptr<strand> continuations)
      : continuations_(std::move(continuations)) {}

  /// What `pending::cancel` does. Set it before the operation is handed out. If it is empty,
  /// cancelling ends only the wait.
  task on_cancel;
  /// Runs once, when the first thread is about to block on the operation. May be empty.
  task on_block;

  /// Blocks until the operation has ended, on any thread. Use it only for an operation that can end
  /// without a callback of the host's.
  void join();

 protected:
  bool has_ended() const { return ended_; }
  bool wait_at_most(std::chrono::nanoseconds limit);
  void add_continuation(task callback);

  /// The caller stores the outcome between these two. The lock is not held if the operation has
  /// ended already.
  std::unique_lock<std::mutex> begin_completion();
  void end_completion(std::unique_lock<std::mutex> lock);

 private:
  const std::shared_ptr<strand> continuations_;
  std::once_flag blocked_;
  /// A host's threads wait, and add callbacks, while an actor's thread ends the operation.
  std::mutex mutex_;
  std::condition_variable done_;
  std::atomic<bool> ended_{false};
  std::vector<task> callbacks_;
};

/// The writing end of a `pending`, as a promise is of a future.
template <class T>
class operation : public detail::operation_of<T>, public completion_state {
 public:
  using completion_state::completion_state;

  /// Only the first outcome counts.
  void complete(result<T> value) {
    auto lock = begin_completion();
    if (!lock) return;
    this->outcome = std::move(value);
    end_completion(std::move(lock));
  }

  bool ready() const final { return has_ended(); }
  bool wait(std::chrono::nanoseconds limit) final { return wait_at_most(limit); }
  void when_ready(task callback) final { add_continuation(std::move(callback)); }

  void cancel() override {
    if (has_ended()) return;
    if (on_cancel)
      on_cancel();
    else
      complete(error{errc::cancelled, "cancelled", delivery::may_have_run});
  }
};

}  // namespace troupe::services
