#include "transports/remote/suspend_monitor.hpp"

#include <unistd.h>

#include <cstdint>
#include <system_error>
#include <utility>

namespace troupe::transports {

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
