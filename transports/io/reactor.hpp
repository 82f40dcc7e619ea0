#pragma once

#include <functional>
#include <memory>

namespace troupe::transports {

struct event_loop;

/// One thread, with all signals blocked, that runs an event loop for every pipe, socket and timer.
/// Thread-safe unless noted.
class reactor {
 public:
  /// Starts the thread.
  reactor();
  ~reactor();
  reactor(const reactor&) = delete;
  reactor& operator=(const reactor&) = delete;

  /// Runs `task` on the reactor's thread, later and in order. Tasks must not block or throw.
  void post(std::function<void()> task);

  /// Runs `task` once the descriptors that are ready have had a turn. Call it only on the reactor's
  /// thread.
  void post_after_io(std::function<void()> task);

  /// Like `post_after_io`, but all such tasks wait in one line, and the descriptors get a turn
  /// after each. So however many there are, other work waits for only one.
  void post_bulk(std::function<void()> task);
  bool has_bulk_tasks() const;

  bool on_own_thread() const;

  /// Runs what was already posted, then ends the thread and waits for it. Later tasks are dropped.
  /// It may be called again, but never on the reactor's thread.
  void stop();

  /// For `watched_fd` and `timer`.
  event_loop& loop() { return *loop_; }

 private:
  std::unique_ptr<event_loop> loop_;
};

}  // namespace troupe::transports
