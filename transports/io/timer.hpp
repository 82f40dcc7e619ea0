#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "protocol/time.hpp"
#include "transports/io/reactor.hpp"

namespace troupe::transports {

/// Runs one task at a given time. Postponing or cancelling the task costs next to nothing, so every
/// request may move a deadline: the timer keeps its place in the reactor's queue, and takes a new
/// one when that comes up and a task is still due. Use it only on the reactor's thread.
class timer {
 public:
  explicit timer(reactor& io) : io_(io) {}
  ~timer();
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
  friend struct event_loop;
  using queue = std::multimap<protocol::time_point, timer*>;

  void on_expiry(protocol::time_point now);

  reactor& io_;
  std::function<void()> task_;
  protocol::time_point due_ = protocol::never;
  std::optional<queue::iterator> place_;
};

}  // namespace troupe::transports
