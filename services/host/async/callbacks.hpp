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

/// Runs a host's callbacks, on its own executor or on a pool. An exception ends only its callback.
class callback_runner {
 public:
  explicit callback_runner(std::function<void(task)> executor) : executor_(std::move(executor)) {}

  /// Tells `report` what callbacks throw. Call it before the first `post`.
  void on_exception(exception_report report) {
    report_ = std::make_shared<const exception_report>(std::move(report));
  }

  /// After `stop`, runs `callback` here and now.
  void post(task callback);
  /// For a callback that has a thread of its own.
  void run_here(const task& callback) const;
  bool uses_executor() const { return static_cast<bool>(executor_); }

  /// Waits for the pool's callbacks, except the one that calls this.
  void stop() { pool_.stop(); }

 private:
  /// So many callbacks can be stuck before one holds up another.
  static constexpr std::size_t max_threads = 64;

  const std::function<void(task)> executor_;
  std::shared_ptr<const exception_report> report_;
  transports::thread_pool pool_{max_threads};
};

/// Callbacks that run one at a time, in order.
class strand : public std::enable_shared_from_this<strand> {
 public:
  explicit strand(std::shared_ptr<callback_runner> runner) : runner_(std::move(runner)) {}

  void post(task callback);
  const callback_runner& runner() const { return *runner_; }
  /// Another strand of the same runner.
  std::shared_ptr<strand> make_sibling() const { return std::make_shared<strand>(runner_); }

 private:
  void run_queued();

  const std::shared_ptr<callback_runner> runner_;
  std::mutex mutex_;
  std::deque<task> queue_;
  bool scheduled_ = false;
};

/// Blocking the calling thread could then hold up what it waits for.
bool is_in_callback();

/// Calls a host's function, which may throw.
void invoke_callback(const task& callback) noexcept;

}  // namespace troupe::services
