#include "transports/threads/thread_pool.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "transports/threads/runtime_thread.hpp"

namespace troupe::transports {
namespace {

constexpr std::size_t urgent_threads = 4;

}  // namespace

struct thread_pool::impl {
  static thread_local impl* current_pool;

  std::size_t max_threads = 1;
  std::size_t permits_left = 0;
  std::mutex mutex;
  std::condition_variable work_arrived;
  std::condition_variable task_ended;
  std::deque<std::function<void()>> queue;
  /// The number of urgent tasks, which are at the front of the queue.
  std::size_t urgent_queued = 0;
  std::size_t ordinary_running = 0;
  std::vector<std::thread> threads;
  /// Threads inside a task, and those of them whose task has called `stop`.
  std::size_t busy = 0;
  std::size_t stopping = 0;
  bool stopped = false;

  void run_next(std::unique_lock<std::mutex>& lock) {
    auto task = std::move(queue.front());
    queue.pop_front();
    const bool urgent = urgent_queued > 0;
    if (urgent)
      --urgent_queued;
    else
      ++ordinary_running;
    lock.unlock();
    try {
      task();
    } catch (...) {
      // Nobody is left to tell, and the other tasks must still run.
    }
    task = nullptr;  // What it captured may post or stop as it is destroyed.
    lock.lock();
    if (!urgent) --ordinary_running;
  }

  void work() {
    current_pool = this;
    std::unique_lock lock{mutex};
    for (;;) {
      work_arrived.wait(lock, [this] {
        return stopped || urgent_queued > 0 || (!queue.empty() && ordinary_running < max_threads);
      });
      if (queue.empty()) return;
      ++busy;
      run_next(lock);
      --busy;
      task_ended.notify_all();
    }
  }

  /// The calling task may hold the only thread, so it runs the queue itself.
  void drain_from_inside(std::unique_lock<std::mutex>& lock) {
    thread_local bool counted = false;
    if (!std::exchange(counted, true)) ++stopping;
    task_ended.notify_all();
    for (;;) {
      task_ended.wait(lock, [this] { return stopped || !queue.empty() || busy == stopping; });
      if (queue.empty()) break;
      run_next(lock);
    }
  }
};

thread_local thread_pool::impl* thread_pool::impl::current_pool = nullptr;

thread_pool::thread_pool(std::size_t max_threads, std::size_t max_waiting)
    : impl_(std::make_shared<impl>()) {
  impl_->permits_left = max_waiting;
  impl_->max_threads = std::max<std::size_t>(max_threads, 1);
}

thread_pool::~thread_pool() {
  stop();
}

bool thread_pool::add(std::function<void()>&& task, bool urgent) {
  const auto pool = impl_;  // The task may destroy this object before we return.
  std::unique_lock lock{pool->mutex};
  if (pool->stopped) return false;
  if (scheduler_) return scheduler_->post(std::move(task)), true;
  const auto idle = pool->threads.size() - pool->busy;
  if (idle <= pool->queue.size() &&
      pool->threads.size() < pool->max_threads + (urgent ? urgent_threads : 0)) {
    try {
      pool->threads.push_back(start_runtime_thread("troupe-pool", [pool] { pool->work(); }));
    } catch (const std::system_error&) {
      if (pool->threads.empty()) throw;
    }
  }
  pool->queue.insert(urgent
                         ? pool->queue.begin() + static_cast<std::ptrdiff_t>(pool->urgent_queued++)
                         : pool->queue.end(),
                     std::move(task));
  lock.unlock();
  pool->work_arrived.notify_one();
  pool->task_ended.notify_all();
  return true;
}

void thread_pool::stop() {
  const auto pool = impl_;
  if (scheduler_) scheduler_->run_until_idle();
  const bool inside = impl::current_pool == pool.get();
  std::unique_lock lock{pool->mutex};
  if (inside && pool->stopped) return;
  if (inside) {
    pool->drain_from_inside(lock);
  } else {
    pool->task_ended.wait(lock, [&] { return pool->queue.empty() && pool->busy == 0; });
  }
  pool->stopped = true;
  auto threads = std::exchange(pool->threads, {});
  lock.unlock();
  pool->work_arrived.notify_all();
  pool->task_ended.notify_all();
  for (auto& thread : threads) {
    if (thread.get_id() == std::this_thread::get_id()) {
      thread.detach();
    } else {
      thread.join();
    }
  }
}

blocking_permit::blocking_permit() {
  auto* const pool = thread_pool::impl::current_pool;
  if (pool == nullptr) return;
  const std::lock_guard lock{pool->mutex};
  if (pool->permits_left == 0) return;
  --pool->permits_left;
  counted_in_ = pool;
}

blocking_permit::~blocking_permit() {
  if (counted_in_ == nullptr) return;
  const std::lock_guard lock{counted_in_->mutex};
  ++counted_in_->permits_left;
}

}  // namespace troupe::transports
