#include "services/server/stdio_takeover.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <iostream>
#include <system_error>

namespace troupe::serving {
namespace {

using transports::unique_fd;

error system_failure(errc code, const std::string& action) {
  return {code, "cannot " + action + ": " + std::generic_category().message(errno)};
}

/// Never lands on a standard descriptor that happens to be closed.
unique_fd duplicate(int fd) {
  return unique_fd{::fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
}

bool may_retry() {
  return errno == EINTR || errno == EAGAIN;
}

}  // namespace

result<std::shared_ptr<stdio_takeover>> stdio_takeover::take() {
  auto streams = std::make_shared<stdio_takeover>();
  if (!(streams->input_ = duplicate(STDIN_FILENO))) return system_failure(errc::usage, "use stdin");
  if (!(streams->output_ = duplicate(STDOUT_FILENO)))
    return system_failure(errc::usage, "use stdout");
  streams->interrupted_ = duplicate(unique_fd{::eventfd(0, EFD_CLOEXEC)}.get());
  if (!streams->interrupted_) return system_failure(errc::limit, "create an event descriptor");
  const unique_fd nothing{::open("/dev/null", O_RDWR | O_CLOEXEC)};
  if (nothing) ::dup2(nothing.get(), STDIN_FILENO);
  // If stderr is closed, /dev/null has just taken its number.
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  return streams;
}

void stdio_takeover::give_back() {
  std::cout.flush();
  std::fflush(stdout);
  ::dup2(input_.get(), STDIN_FILENO);
  ::dup2(output_.get(), STDOUT_FILENO);
}

result<std::size_t> stdio_takeover::read(std::span<char> buffer) {
  for (;;) {
    std::array<pollfd, 2> watched{{{input_.get(), POLLIN}, {interrupted_.get(), POLLIN}}};
    if (::poll(watched.data(), watched.size(), -1) > 0) {
      if (watched[1].revents != 0) return std::size_t{0};
      const auto size = ::read(input_.get(), buffer.data(), buffer.size());
      if (size >= 0) return static_cast<std::size_t>(size);
      // A socket reports this when its peer has left with output unread.
      if (errno == ECONNRESET) return std::size_t{0};
    }
    if (!may_retry()) return system_failure(errc::connection_lost, "read stdin");
  }
}

void stdio_takeover::interrupt() {
  ::eventfd_write(interrupted_.get(), 1);
}

int stdio_takeover::write(std::string_view bytes) {
  // A blocking write shows no progress until it is complete.
  constexpr std::size_t piece_bytes = std::size_t{64} << 10;
  while (!bytes.empty()) {
    const auto size = ::write(output_.get(), bytes.data(), std::min(bytes.size(), piece_bytes));
    if (size >= 0) {
      bytes.remove_prefix(size);
      bytes_written_ += size;
      continue;
    }
    if (!may_retry()) return errno;
    pollfd writable{output_.get(), POLLOUT};
    ::poll(&writable, 1, -1);
  }
  return 0;
}

}  // namespace troupe::serving
