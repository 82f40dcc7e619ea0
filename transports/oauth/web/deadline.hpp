#pragma once

#include <poll.h>

#include <atomic>
#include <chrono>
#include <span>

#include <troupe/result.hpp>

#include "protocol/time.hpp"
#include "transports/os/unique_fd.hpp"

namespace troupe::oauth {

/// Goes up once, and then wakes every thread that polls it. Thread-safe.
class flag {
 public:
  /// Throws `std::system_error` if there is no descriptor to be had.
  flag();

  void raise();
  bool raised() const { return raised_; }
  int fd() const { return fd_.get(); }

 private:
  transports::unique_fd fd_;
  std::atomic<bool> raised_{false};
};

/// How long a thread is prepared to block.
class deadline {
 public:
  /// A `limit` of zero means none.
  deadline(const flag& cancelled, std::chrono::milliseconds limit);

  /// The same, but for no more than one of `parts` equal shares of the time that is left.
  deadline share(std::size_t parts) const;

  /// From now on, cancelling leaves `grace` in which to finish.
  void insist(std::chrono::milliseconds grace) { grace_ = grace; }

  /// Blocks until one of `watched` is ready. Fails with `cancelled` or `timeout`.
  result<void> wait(std::span<pollfd> watched);
  result<void> wait(int fd, short events);

  /// The same checks without blocking, or for a while.
  result<void> pause(std::chrono::milliseconds length = {});

 private:
  result<void> check();
  /// Whether something in `watched` is ready.
  bool poll_until(std::span<pollfd> watched, protocol::time_point end) const;

  const flag* cancelled_;
  std::chrono::milliseconds limit_;
  protocol::time_point deadline_;
  std::chrono::milliseconds grace_{0};
  bool in_grace_ = false;
};

}  // namespace troupe::oauth
