#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

#include "transports/threads/manual_scheduler.hpp"

namespace troupe::transports {

/// Threads for work that may block, with all signals blocked. A thread is started only when a task
/// finds none idle, and idle threads make no wake-ups. Thread-safe.
class thread_pool {
 public:
  /// At most `max_waiting` of the pool's tasks may hold a `blocking_permit` at once.
  explicit thread_pool(std::size_t max_threads, std::size_t max_waiting = 0);
  /// Calls `stop`.
  ~thread_pool();
  thread_pool(const thread_pool&) = delete;
  thread_pool& operator=(const thread_pool&) = delete;

  /// An exception ends only its task. Once `stop` has returned, this returns false and leaves
  /// `task` alone.
  bool post(std::function<void()>&& task) { return add(std::move(task), false); }

  /// Like `post`, for a short task that other tasks may be waiting for. It goes to the front of the
  /// queue, and may use a few threads beyond `max_threads`.
  bool post_urgent(std::function<void()>&& task) { return add(std::move(task), true); }

  /// Runs what is queued, and what those tasks post, and waits for the threads. Safe inside a
  /// task, whose own thread then ends by itself. May be repeated.
  void stop();

  /// Gives the tasks to `scheduler`, and starts no thread. Call it before the first `post`.
  void run_on(std::shared_ptr<manual_scheduler> scheduler) { scheduler_ = std::move(scheduler); }
  /// Null outside a host's unit test.
  const std::shared_ptr<manual_scheduler>& scheduler() const { return scheduler_; }

 private:
  friend class blocking_permit;

  bool add(std::function<void()>&& task, bool urgent);

  struct impl;
  std::shared_ptr<impl> impl_;
  std::shared_ptr<manual_scheduler> scheduler_;
};

/// Whether the calling thread belongs to any reactor or pool.
bool on_runtime_thread();

/// Permission for the calling thread to block on the runtime. A host's own thread always has it. A
/// pool's thread has it only while enough other threads stay free to do the work that it may be
/// waiting for.
class blocking_permit {
 public:
  blocking_permit();
  ~blocking_permit();
  blocking_permit(const blocking_permit&) = delete;
  blocking_permit& operator=(const blocking_permit&) = delete;

  explicit operator bool() const { return counted_in_ != nullptr || !on_runtime_thread(); }

 private:
  thread_pool::impl* counted_in_ = nullptr;
};

}  // namespace troupe::transports
