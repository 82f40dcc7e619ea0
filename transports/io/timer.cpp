#include "transports/io/timer.hpp"

#include <sys/timerfd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace troupe::transports {

timer_queue::timer_queue(reactor& io) {
  unique_fd made{timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)};
  if (!made) throw std::system_error(errno, std::generic_category(), "timerfd_create");
  clock_.open(io, std::move(made));
  clock_.when(watched_fd::event::readable, [this] { run_due(); });
}

timer_queue::key timer_queue::add(time_point when, std::function<void()> task) {
  const auto place = tasks_.emplace(key{when, ++added_}, std::move(task)).first;
  if (place == tasks_.begin()) arm();
  return place->first;
}

void timer_queue::remove(const key& added) {
  const bool was_next = !tasks_.empty() && tasks_.begin()->first == added;
  // Kept until the queue is in order again, as the task may own other timers.
  const auto removed = tasks_.extract(added);
  if (was_next) arm();
}

void timer_queue::close() {
  while (!tasks_.empty()) remove(key{tasks_.begin()->first});
  clock_.close();
}

/// Setting the descriptor also clears its readiness.
void timer_queue::arm() {
  itimerspec next{};
  if (!tasks_.empty()) {
    constexpr std::int64_t per_second = 1'000'000'000;
    const std::chrono::nanoseconds due = tasks_.begin()->first.first.time_since_epoch();
    const auto count = std::max<std::int64_t>(due.count(), 1);
    next.it_value = {count / per_second, count % per_second};
  }
  timerfd_settime(clock_.get(), TFD_TIMER_ABSTIME, &next, nullptr);
}

void timer_queue::run_due() {
  const auto now = std::chrono::steady_clock::now();
  while (!tasks_.empty() && tasks_.begin()->first.first <= now)
    tasks_.extract(tasks_.begin()).mapped()();
  arm();
  clock_.when(watched_fd::event::readable, [this] { run_due(); });
}

}  // namespace troupe::transports
