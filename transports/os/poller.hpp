#pragma once

#include <sys/epoll.h>

#include <array>
#include <cstdint>
#include <span>

#include "protocol/time.hpp"
#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// Waits for descriptors with epoll, level-triggered, and can be woken now or at a given time.
/// One thread waits, and any may call the rest.
class poller {
 public:
  /// Throws `std::system_error` if there are no descriptors left.
  poller();

  /// False for a file that is always ready, which epoll does not take. Throws `std::system_error`.
  /// The descriptor begins without events.
  bool add(int fd);
  /// Errors and hang-ups come with any `events`, but with none they are reported at most once.
  void set_events(int fd, std::uint32_t events);
  void remove(int fd);

  void wake_now();
  /// Replaces the previous time.
  void wake_at(protocol::time_point when);

  struct outcome {
    /// Valid until the next wait.
    std::span<const epoll_event> ready;
    bool is_time = false;
  };
  outcome wait(bool may_block);

 private:
  unique_fd epoll_, wake_, alarm_;
  std::array<epoll_event, 128> events_{};
};

}  // namespace troupe::transports
