#pragma once

#include <functional>
#include <utility>

#include "protocol/time.hpp"
#include "transports/io/timer.hpp"

namespace troupe::transports {

/// A timer for a deadline that every request moves. Putting it off costs no system call: the timer
/// fires at the earlier time and is set again then. Use it only on the reactor's thread.
class moving_deadline {
 public:
  moving_deadline(reactor& io, std::function<void()> task) : timer_(io), task_(std::move(task)) {}

  /// `protocol::never` clears it.
  void set(protocol::time_point when) {
    due_ = when;
    if (when >= armed_) return;
    armed_ = when;
    timer_.set(when, [this] {
      armed_ = protocol::never;
      if (due_ > std::chrono::steady_clock::now()) return set(due_);
      due_ = protocol::never;
      // A copy, since the task may destroy this object.
      std::function{task_}();
    });
  }

  /// From now; zero clears it.
  void set_in(std::chrono::milliseconds limit) {
    set(protocol::expiry(std::chrono::steady_clock::now(), limit));
  }

  protocol::time_point due() const { return due_; }

 private:
  timer timer_;
  std::function<void()> task_;
  protocol::time_point due_ = protocol::never;
  protocol::time_point armed_ = protocol::never;
};

}  // namespace troupe::transports
