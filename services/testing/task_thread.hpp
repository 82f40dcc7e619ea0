#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <thread>

namespace troupe::services {

/// A thread that runs only while another one waits in `resume`. So a task can block halfway, as in
/// a coroutine, and the order of events is still the same in every run.
class task_thread {
 public:
  task_thread();
  /// Abandons a task that has not ended.
  ~task_thread();

  /// Gives an idle thread its next task, which starts with `resume`.
  void assign(std::function<void()> job);

  /// Whether `resume` would get anywhere: the task is new or running, or what it waits for holds.
  bool can_resume() const;
  bool is_idle() const;

  /// Lets the task run until it ends or calls `suspend_until`. Throws `std::logic_error` if it has
  /// done neither within `limit`. The task then goes on, and can be waited for here again.
  void resume(std::chrono::milliseconds limit);

  /// Whether the calling thread is one of these.
  static bool is_current();
  /// For the task: returns from `resume`, and goes on in a later one once `condition` holds.
  static void suspend_until(const std::function<bool()>& condition);

 private:
  struct state;

  const std::shared_ptr<state> state_;
  std::thread thread_;
};

}  // namespace troupe::services
