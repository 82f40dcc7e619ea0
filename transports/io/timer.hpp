#pragma once

#include <chrono>
#include <functional>
#include <utility>

#include "protocol/time.hpp"
#include "transports/io/reactor.hpp"

namespace troupe::transports {

/// Runs one task at a given time, by way of an Asio timer. Postponing or cancelling the task costs
/// no system call, so every request may move a deadline: Asio's timer is left to expire, and is set
/// again if a task is still due. Use it only on the reactor's thread.
class timer {
 public:
  explicit timer(reactor& io) : io_(io) {}
  ~timer() { disarm(); }
  timer(const timer&) = delete;
  timer& operator=(const timer&) = delete;

  /// Replaces the previous task, which then never runs. `protocol::never` only cancels. The task
  /// may destroy the timer.
  void set(protocol::time_point when, std::function<void()> task);

  /// Like `set`, counting from now. A `limit` of zero only cancels.
  void set_in(std::chrono::milliseconds limit, std::function<void()> task) {
    set(protocol::expiry(std::chrono::steady_clock::now(), limit), std::move(task));
  }

  void cancel();

  /// When the task will run, or `protocol::never` if there is none.
  protocol::time_point due() const { return due_; }

 private:
  struct pending_wait;

  void arm();
  void disarm();
  void on_expiry();

  reactor& io_;
  std::function<void()> task_;
  protocol::time_point due_ = protocol::never;
  /// Belongs to Asio's completion handler. Null while no Asio timer is running.
  pending_wait* wait_ = nullptr;
};

}  // namespace troupe::transports
