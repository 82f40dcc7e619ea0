#pragma once

#include <algorithm>
#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <optional>

#include <troupe/testing.hpp>

#include "actors/caf/virtual_time_system.hpp"
#include "services/testing/task_thread.hpp"
#include "transports/threads/manual_scheduler.hpp"

namespace troupe::services {

/// The clock would overflow on the way to a time that is much further off.
constexpr milliseconds longest_duration = std::chrono::years{100};

inline std::chrono::nanoseconds to_virtual_duration(milliseconds duration) {
  return std::clamp(duration, milliseconds::zero(), longest_duration);
}

/// Runs a simulation's actors, tasks and timers, one at a time and in a fixed order.
class virtual_event_loop final : public transports::manual_scheduler {
 public:
  explicit virtual_event_loop(testing::simulation_options options);

  caf::actor_system& system() { return actors_.value().system(); }
  /// Since the loop was created.
  std::chrono::nanoseconds now() const { return now_; }

  void post(std::function<void()> job) override { post_after({}, std::move(job)); }
  void post_after(std::chrono::nanoseconds delay, std::function<void()> job);
  bool wait(const std::function<bool()>& done, std::chrono::nanoseconds limit) override;

  /// Ends the threads and the actor system. A `pending` may keep this object for longer.
  void stop();

 private:
  bool run_until(const std::function<bool()>& done, std::chrono::nanoseconds deadline);
  bool resume_task();
  bool start_task();
  std::chrono::nanoseconds next_timer();
  void move_clock(std::chrono::nanoseconds to);

  const testing::simulation_options options_;
  std::atomic<std::chrono::nanoseconds> now_{};

  /// Is held by the thread that runs the loop, and guards the three fields below.
  std::recursive_mutex driver_;
  std::optional<actors::virtual_time_system> actors_;
  const actors::virtual_time_system::time_point began_ = actors_.value().now();
  std::list<task_thread> threads_;

  /// Any thread may post.
  std::mutex tasks_mutex_;
  /// By when they are due, and then oldest first.
  std::multimap<std::chrono::nanoseconds, std::function<void()>> tasks_;
};

}  // namespace troupe::services
