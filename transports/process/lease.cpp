#include "transports/process/lease.hpp"

#include <sys/timerfd.h>

#include <cerrno>
#include <ctime>
#include <system_error>

namespace troupe::transports {

lease::lease() : timer_(timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC)) {
  if (!timer_) throw std::system_error(errno, std::generic_category(), "cannot make a timer");
}

auto lease::now() -> instant {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds{time.tv_sec} + instant{time.tv_nsec};
}

std::uint64_t lease::term() {
  const std::lock_guard lock{mutex_};
  end_if_over();
  return term_;
}

void lease::extend(instant until) {
  const std::lock_guard lock{mutex_};
  end_if_over();
  if (until <= until_ || until <= now()) return;
  if (term_ == 0) term_ = ++last_term_;
  until_ = until;
  const auto whole = std::chrono::floor<std::chrono::seconds>(until);
  const itimerspec end{{}, {whole.count(), (until - whole).count()}};
  timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &end, nullptr);
}

void lease::end_if_over() {
  if (until_ <= now()) term_ = 0;
}

}  // namespace troupe::transports
