#include "transports/os/clocks.hpp"

#include <sys/timerfd.h>

#include <ctime>
#include <limits>

namespace troupe::transports {

std::chrono::milliseconds wall_time() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(
      std::chrono::system_clock::now().time_since_epoch());
}

std::chrono::nanoseconds boot_time() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

std::chrono::seconds time_suspended() {
  // The steady clock stands still while the machine is suspended.
  return std::chrono::round<std::chrono::seconds>(
      boot_time() - std::chrono::steady_clock::now().time_since_epoch());
}

unique_fd open_boot_timer() {
  return unique_fd{timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC)};
}

void set_boot_timer(int timer, std::chrono::nanoseconds expiry) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(expiry);
  const itimerspec once{{}, {whole.count(), (expiry - whole).count()}};
  timerfd_settime(timer, TFD_TIMER_ABSTIME, &once, nullptr);
}

unique_fd watch_clock_jumps() {
  unique_fd made{timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK)};
  // The kernel cancels such a timer whenever the wall clock jumps.
  const itimerspec far_off{{}, {std::numeric_limits<std::time_t>::max(), 0}};
  if (!made || timerfd_settime(made.get(), TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &far_off,
                               nullptr) != 0)
    return {};
  return made;
}

}  // namespace troupe::transports
