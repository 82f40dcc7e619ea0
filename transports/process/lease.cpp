#include "transports/process/lease.hpp"

#include <cerrno>
#include <system_error>

#include "transports/os/clocks.hpp"

namespace troupe::transports {

lease::lease() : timer_(open_boot_timer()) {
  if (!timer_) throw std::system_error(errno, std::generic_category(), "cannot make a timer");
}

auto lease::now() -> instant {
  return boot_time();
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
  set_boot_timer(timer_.get(), until);
}

void lease::end_if_over() {
  if (until_ <= now()) term_ = 0;
}

}  // namespace troupe::transports
