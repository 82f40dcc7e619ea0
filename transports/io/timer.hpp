#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "transports/io/watched_fd.hpp"

namespace troupe::transports {

/// A reactor's timers, on one descriptor. Asio's own would wake it every five minutes for ever
/// once one had been set.
class timer_queue {
 public:
  using time_point = std::chrono::steady_clock::time_point;
  using key = std::pair<time_point, std::uint64_t>;

  /// Throws `std::system_error` if there is no descriptor to be had.
  explicit timer_queue(reactor& io);

  key add(time_point when, std::function<void()> task);
  void remove(const key& added);

  /// Drops the tasks and the descriptor, which must go before the reactor's context does.
  void close();

 private:
  void arm();
  void run_due();

  watched_fd clock_;
  std::map<key, std::function<void()>> tasks_;
  std::uint64_t added_ = 0;
};

/// Runs a task at a time. Use it only on the reactor's thread.
class timer {
 public:
  explicit timer(reactor& io) : queue_(io.timers()) {}
  ~timer() { cancel(); }
  timer(const timer&) = delete;
  timer& operator=(const timer&) = delete;

  /// Replaces the last task, which then never runs.
  void set(timer_queue::time_point when, std::function<void()> task) {
    queue_.remove(std::exchange(key_, queue_.add(when, std::move(task))));
  }

  void cancel() { queue_.remove(std::exchange(key_, {})); }

 private:
  timer_queue& queue_;
  timer_queue::key key_;
};

}  // namespace troupe::transports
