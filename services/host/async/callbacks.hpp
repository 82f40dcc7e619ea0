#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "transports/threads/thread_pool.hpp"

namespace troupe::services {

using task = std::function<void()>;
using exception_report = std::function<void(const std::string& message)>;

/// Runs a host's callbacks, on the host's executor if it has one, and otherwise on a thread pool.
/// An exception ends only the callback that threw it.
class callback_runner {
 public:
  explicit callback_runner(std::function<void(task)> executor) : executor_(std::move(executor)) {}

  /// Tells `report` what callbacks throw. Call it before the first `post`.
  void on_exception(exception_report report) {
    report_ = std::make_shared<const exception_report>(std::move(report));
  }

  /// Runs `callback` later, or on the calling thread if the pool has been stopped.
  void post(task callback);
  /// Runs `callback` on the calling thread, and reports what it throws.
  void run_here(const task& callback) const;
  bool uses_executor() const { return static_cast<bool>(executor_); }

  transports::thread_pool& pool() { return pool_; }

  /// Waits for the pool's callbacks, except the one that calls this.
  void stop() { pool_.stop(); }

 private:
  /// This many callbacks can block before they delay another.
  static constexpr std::size_t max_threads = 64;

  const std::function<void(task)> executor_;
  std::shared_ptr<const exception_report> report_;
  transports::thread_pool pool_{max_threads};
};

/// Runs callbacks on a `callback_runner` one at a time and in order, like Asio's strand.
class strand : public std::enable_shared_from_this<strand> {
 public:
  explicit strand(std::shared_ptr<callback_runner> runner) : runner_(std::move(runner)) {}

  void post(task callback);
  callback_runner& runner() const { return *runner_; }
  /// Another strand of the same runner.
  std::shared_ptr<strand> make_sibling() const { return std::make_shared<strand>(runner_); }

 private:
  void run_queued();

  const std::shared_ptr<callback_runner> runner_;
  /// Any thread posts, while a host's thread or the pool's takes the callbacks out.
  std::mutex mutex_;
  std::deque<task> queue_;
  bool scheduled_ = false;
};

/// Whether the calling thread is inside a host's callback. It must not block on an operation then,
/// since that may need another callback to run.
bool is_in_callback();

/// Calls a host's function. What it throws goes to the report of the current `callback_runner`.
void invoke_callback(const task& callback) noexcept;

}  // namespace troupe::services
