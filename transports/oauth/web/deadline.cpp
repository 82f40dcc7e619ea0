#include "transports/oauth/web/deadline.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <system_error>
#include <vector>

#include "protocol/text/text.hpp"

namespace troupe::oauth {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

flag::flag() : fd_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!fd_) throw std::system_error(errno, std::generic_category());
}

void flag::raise() {
  raised_ = true;
  eventfd_write(fd_.get(), 1);
}

deadline::deadline(const flag& cancelled, milliseconds limit)
    : cancelled_(&cancelled),
      limit_(limit),
      deadline_(protocol::expiry(steady_clock::now(), limit)) {}

deadline deadline::share(std::size_t parts) const {
  auto part = *this;
  if (const auto now = steady_clock::now(); deadline_ != protocol::never)
    part.deadline_ = now + (deadline_ - now) / static_cast<int>(parts);
  return part;
}

result<void> deadline::wait(std::span<pollfd> watched) {
  for (;;) {
    if (auto allowed = check(); !allowed) return allowed;
    if (poll_until(watched, deadline_)) return {};
  }
}

result<void> deadline::wait(int fd, short events) {
  pollfd watched{fd, events, 0};
  return wait({&watched, 1});
}

result<void> deadline::pause(milliseconds length) {
  if (length.count() > 0) poll_until({}, std::min(deadline_, steady_clock::now() + length));
  return check();
}

result<void> deadline::check() {
  const auto now = steady_clock::now();
  if (cancelled_->raised() && !std::exchange(in_grace_, true))
    deadline_ = std::min(deadline_, now + grace_);
  if (now < deadline_) return {};
  if (in_grace_) return error{errc::cancelled, "cancelled"};
  return error{errc::timeout, "no answer in " + protocol::describe(limit_)};
}

bool deadline::poll_until(std::span<pollfd> watched, protocol::time_point end) const {
  std::vector<pollfd> all{watched.begin(), watched.end()};
  all.push_back({in_grace_ ? -1 : cancelled_->fd(), POLLIN, 0});
  const auto left = std::chrono::ceil<milliseconds>(end - steady_clock::now()).count();
  poll(all.data(), all.size(), static_cast<int>(std::clamp<milliseconds::rep>(left, 0, INT_MAX)));
  std::copy_n(all.begin(), watched.size(), watched.begin());
  return std::ranges::any_of(watched, [](const pollfd& each) { return each.revents != 0; });
}

}  // namespace troupe::oauth
