#include "transports/remote/suspend_monitor.hpp"

#include <sys/timerfd.h>
#include <unistd.h>

#include <cstdint>
#include <ctime>
#include <limits>
#include <system_error>
#include <utility>

namespace troupe::transports {
namespace {

/// Only one of these two clocks runs while the machine sleeps.
std::chrono::seconds machine_time_asleep() {
  timespec with_sleep{};
  timespec without{};
  clock_gettime(CLOCK_BOOTTIME, &with_sleep);
  clock_gettime(CLOCK_MONOTONIC, &without);
  return std::chrono::seconds{with_sleep.tv_sec - without.tv_sec};
}

}  // namespace

suspend_clocks suspend_clocks::of_machine() {
  unique_fd made{timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK)};
  // The kernel cancels such a timer whenever the wall clock jumps, as it does on waking.
  const itimerspec far_off{{}, {std::numeric_limits<std::time_t>::max(), 0}};
  if (!made || timerfd_settime(made.get(), TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &far_off,
                               nullptr) != 0)
    made = {};
  return {std::move(made), machine_time_asleep};
}

suspend_monitor::suspend_monitor(reactor& io, std::function<void()> on_wake, suspend_clocks signs)
    : on_wake_(std::move(on_wake)),
      time_asleep_(std::move(signs.time_asleep)),
      slept_(time_asleep_()) {
  if (!signs.clock_jumps) return;
  try {
    clock_.open(io, std::move(signs.clock_jumps));
  } catch (const std::system_error&) {
    return;
  }
  watch();
}

void suspend_monitor::watch() {
  clock_.when(watched_fd::event::readable, [this] {
    constexpr std::chrono::seconds rounding{1};
    std::uint64_t count = 0;
    [[maybe_unused]] const auto cancelled = read(clock_.get(), &count, sizeof count);
    watch();
    const auto before = std::exchange(slept_, time_asleep_());
    if (slept_ > before + rounding) on_wake_();
  });
}

}  // namespace troupe::transports
