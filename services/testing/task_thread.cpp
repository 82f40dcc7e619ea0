#include "services/testing/task_thread.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <stdexcept>
#include <utility>

namespace troupe::services {

struct task_thread::state {
  static thread_local state* current;

  std::mutex mutex;
  std::condition_variable turn_changed;
  /// While set, only the task's thread uses the fields below.
  bool running = false;
  std::function<void()> job;
  /// Null while the thread is idle.
  std::function<bool()> awaited;

  void set_running(bool value) {
    const std::lock_guard lock{mutex};
    running = value;
    turn_changed.notify_all();
  }

  void wait_for_turn() {
    std::unique_lock lock{mutex};
    turn_changed.wait(lock, [this] { return running; });
  }

  void work() {
    current = this;
    for (wait_for_turn(); job; wait_for_turn()) {
      try {
        std::exchange(job, nullptr)();
      } catch (...) {
        // As on a thread pool, an exception ends only its task.
      }
      awaited = nullptr;
      set_running(false);
    }
  }
};

thread_local task_thread::state* task_thread::state::current = nullptr;

task_thread::task_thread()
    : state_(std::make_shared<state>()), thread_([own = state_] { own->work(); }) {}

task_thread::~task_thread() {
  if (is_idle()) {
    state_->set_running(true);
    thread_.join();
  } else {
    thread_.detach();
  }
}

void task_thread::assign(std::function<void()> job) {
  state_->job = std::move(job);
  state_->awaited = [] { return true; };
}

bool task_thread::can_resume() const {
  const std::lock_guard lock{state_->mutex};
  return state_->running || (state_->awaited && state_->awaited());
}

bool task_thread::is_idle() const {
  const std::lock_guard lock{state_->mutex};
  return !state_->running && !state_->awaited;
}

void task_thread::resume(std::chrono::milliseconds limit) {
  std::unique_lock lock{state_->mutex};
  // A task that overran its limit may have ended just now.
  if (!state_->running && !state_->awaited) return;
  state_->running = true;
  state_->turn_changed.notify_all();
  // In slices, so that a stop in a debugger uses up only one of them.
  constexpr std::chrono::milliseconds slice{100};
  for (auto left = std::max(limit, slice); left.count() > 0; left -= slice)
    if (state_->turn_changed.wait_for(lock, slice, [this] { return !state_->running; })) return;
  throw std::logic_error(
      "a handler or callback has blocked the simulation beyond its block_limit; it may wait only "
      "for a "
      "pending, so let it keep its request or responder and answer later");
}

bool task_thread::is_current() {
  return state::current != nullptr;
}

void task_thread::suspend_until(const std::function<bool()>& condition) {
  // A task that overran its limit can be resumed too early.
  do {
    state::current->awaited = condition;
    state::current->set_running(false);
    state::current->wait_for_turn();
  } while (!condition());
}

}  // namespace troupe::services
