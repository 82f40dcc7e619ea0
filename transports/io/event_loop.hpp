#pragma once

// What `reactor`, `watched_fd` and `timer` share.

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "transports/io/reactor.hpp"
#include "transports/io/timer.hpp"
#include "transports/os/poller.hpp"

namespace troupe::transports {

/// One descriptor, and the tasks that wait for it.
struct descriptor_watch {
  event_loop& loop;
  /// -1 once it is closed.
  int fd = -1;
  bool is_always_ready = false;
  /// Whether the loop knows of it, which it does from its first wait on.
  bool is_listed = false;
  /// What epoll reports. An event stays here after its task has run, until it comes with no task
  /// waiting, so that a descriptor which is waited for again and again costs no system call.
  std::uint32_t events = 0;
  /// By `watched_fd::event`.
  std::array<std::vector<std::function<void()>>, 3> waiting;
};

/// The state of a reactor. A turn first runs the tasks of all descriptors that are ready, and then
/// what those have posted, so that each stage handles many calls before the next one runs.
struct event_loop {
  using task = std::function<void()>;

  void run();
  void post_from_other_thread(task& posted, bool is_last);
  void collect_inbox();
  /// Destroys the tasks that will never run.
  void drop_tasks();

  void wait(const std::shared_ptr<descriptor_watch>& watch, std::size_t event, task then);
  /// Any thread may call these two.
  void arm(timer& alarm);
  void disarm(timer& alarm);

  poller events;
  std::mutex mutex;
  /// Tasks from other threads. The mutex guards these, and the timers.
  std::vector<task> inbox;
  std::atomic<bool> inbox_filled{false};
  bool accepting = true;
  timer::queue timers;
  protocol::time_point wakes_at = protocol::never;

  /// Touched only by the reactor's thread.
  std::deque<task> ready;
  std::vector<task> after_io;
  /// One of these ends each turn.
  std::deque<task> bulk;
  /// By descriptor.
  std::vector<std::shared_ptr<descriptor_watch>> watches;
  bool running = true;

  std::once_flag stop_once;
  std::thread thread;

 private:
  void dispatch(const epoll_event& happened);
  void run_due_timers();

  std::vector<task> due_;
};

/// The loop whose thread this is, or null.
inline thread_local const event_loop* current_event_loop = nullptr;

}  // namespace troupe::transports
