#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace boost::asio {
class io_context;
}

namespace troupe::transports {

class timer_queue;

/// One thread, with all signals blocked, that runs every pipe, socket and timer. It makes no
/// wake-ups while nothing happens. Thread-safe unless noted.
class reactor {
 public:
  /// Starts the thread.
  reactor();
  ~reactor();
  reactor(const reactor&) = delete;
  reactor& operator=(const reactor&) = delete;

  /// Runs `task` on the reactor's thread, later and in order. Tasks must not block or throw.
  void post(std::function<void()> task);

  /// On the reactor's thread only. Runs `task` once the descriptors that are ready have had a turn.
  void post_after_io(std::function<void()> task);

  bool on_own_thread() const;

  /// On the reactor's thread only. Sets the one alarm, replacing the last; `time_point::max()`
  /// clears it.
  void set_alarm(std::chrono::steady_clock::time_point when, std::function<void()> task);

  /// Runs what was already posted, then ends the thread and waits for it. Later tasks are dropped.
  /// May be repeated; not from the reactor's thread.
  void stop();

  /// For other transports.
  boost::asio::io_context& context();
  timer_queue& timers();

 private:
  struct impl;
  std::unique_ptr<impl> impl_;
};

}  // namespace troupe::transports
