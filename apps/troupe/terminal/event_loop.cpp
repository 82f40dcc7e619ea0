#include "apps/troupe/terminal/event_loop.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <system_error>
#include <utility>

namespace troupe::cli {
namespace {

constexpr std::size_t max_jobs = 10'000;
constexpr std::array handled_signals{SIGINT, SIGTERM, SIGHUP, SIGWINCH, SIGCONT};

std::atomic<int> signal_wake_fd{-1};
std::atomic<bool> got_interrupt{false};
std::atomic<bool> got_termination{false};
std::atomic<bool> got_terminal_change{false};
std::atomic<bool> got_hangup{false};

bool is_terminal_change(int number) {
  return number == SIGWINCH || number == SIGCONT;
}

void on_signal(int number) {
  const int saved_errno = errno;
  if (is_terminal_change(number))
    got_terminal_change = true;
  else
    (number == SIGINT ? got_interrupt : got_termination) = true;
  eventfd_write(signal_wake_fd, 1);
  errno = saved_errno;
}

void set_handlers(void (*handler)(int)) {
  for (const int number : handled_signals) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    // Under `nohup`, SIGHUP stays ignored.
    if (number == SIGHUP && action.sa_handler == SIG_IGN) continue;
    action.sa_handler = handler;
    // The other signals must interrupt a blocked read or write, which a signalfd could not do.
    action.sa_flags = is_terminal_change(number) ? SA_RESTART : 0;
    sigaction(number, &action, nullptr);
  }
}

int poll_timeout(deadline until) {
  if (!until) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*until - steady_clock::now());
  return static_cast<int>(std::clamp<std::chrono::milliseconds::rep>(left.count(), 0, INT_MAX));
}

}  // namespace

event_loop::event_loop() : wake_fd_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (wake_fd_ < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
  signal_wake_fd = wake_fd_;
  set_handlers(on_signal);
  std::signal(SIGPIPE, SIG_IGN);
}

event_loop::~event_loop() {
  release_signals();
  close(wake_fd_);
}

void event_loop::post(std::function<void()> job) {
  {
    const std::lock_guard lock{mutex_};
    if (jobs_.size() < max_jobs) jobs_.push_back(std::move(job));
  }
  wake();
}

bool event_loop::has_posted() const {
  const std::lock_guard lock{mutex_};
  return !jobs_.empty();
}

void event_loop::run_posted() {
  std::unique_lock lock{mutex_};
  const auto jobs = std::exchange(jobs_, {});
  lock.unlock();
  for (const auto& job : jobs) job();
}

void event_loop::wake() const {
  eventfd_write(wake_fd_, 1);
}

bool event_loop::wait(deadline until, int input) const {
  std::array<pollfd, 2> watched{{{wake_fd_, POLLIN, 0}, {input, POLLIN, 0}}};
  poll(watched.data(), watched.size(), poll_timeout(until));
  eventfd_t count = 0;
  if (watched[0].revents != 0) eventfd_read(wake_fd_, &count);
  return watched[1].revents != 0;
}

bool event_loop::interrupted() const {
  return got_interrupt || got_termination;
}

void event_loop::clear_interrupt() {
  got_interrupt = false;
}

void event_loop::catch_hangups() {
  std::signal(SIGHUP, [](int) {
    const int saved_errno = errno;
    got_hangup = true;
    eventfd_write(signal_wake_fd, 1);
    errno = saved_errno;
  });
}

bool event_loop::take_hangup() {
  return got_hangup.exchange(false);
}

bool event_loop::take_terminal_change() {
  return got_terminal_change.exchange(false);
}

void event_loop::release_signals() {
  set_handlers(SIG_DFL);
}

}  // namespace troupe::cli
