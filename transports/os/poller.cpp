#include "transports/os/poller.hpp"

#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace troupe::transports {
namespace {

bool control_epoll(const unique_fd& epoll, int operation, int fd, std::uint32_t events) {
  epoll_event wanted{events, {.fd = fd}};
  return epoll_ctl(epoll.get(), operation, fd, &wanted) == 0;
}

}  // namespace

poller::poller()
    : epoll_(epoll_create1(EPOLL_CLOEXEC)),
      wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      alarm_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) {
  // Edge-triggered, so that neither has to be read.
  if (!epoll_ || !wake_ || !alarm_ ||
      !control_epoll(epoll_, EPOLL_CTL_ADD, wake_.get(), EPOLLIN | EPOLLET) ||
      !control_epoll(epoll_, EPOLL_CTL_ADD, alarm_.get(), EPOLLIN | EPOLLET))
    throw std::system_error(errno, std::generic_category(), "epoll");
}

bool poller::add(int fd) {
  if (control_epoll(epoll_, EPOLL_CTL_ADD, fd, EPOLLONESHOT)) return true;
  if (errno == EPERM) return false;
  throw std::system_error(errno, std::generic_category());
}

void poller::set_events(int fd, std::uint32_t events) {
  control_epoll(epoll_, EPOLL_CTL_MOD, fd, events != 0 ? events : EPOLLONESHOT);
}

void poller::remove(int fd) {
  control_epoll(epoll_, EPOLL_CTL_DEL, fd, 0);
}

void poller::wake_now() {
  eventfd_write(wake_.get(), 1);
}

void poller::wake_at(protocol::time_point when) {
  constexpr std::int64_t a_second = 1'000'000'000;
  // A time of zero would switch the timer off.
  const auto count =
      std::max<std::int64_t>(std::chrono::nanoseconds{when.time_since_epoch()}.count(), 1);
  const itimerspec once{{}, {count / a_second, count % a_second}};
  timerfd_settime(alarm_.get(), TFD_TIMER_ABSTIME, &once, nullptr);
}

auto poller::wait(bool may_block) -> outcome {
  const auto count = epoll_wait(epoll_.get(), events_.data(), static_cast<int>(events_.size()),
                                may_block ? -1 : 0);
  std::size_t kept = 0;
  bool is_time = false;
  for (const auto& each : std::span{events_}.first(std::max(count, 0))) {
    is_time = is_time || each.data.fd == alarm_.get();
    if (each.data.fd != alarm_.get() && each.data.fd != wake_.get()) events_[kept++] = each;
  }
  return {std::span{events_}.first(kept), is_time};
}

}  // namespace troupe::transports
