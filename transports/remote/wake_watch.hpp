#pragma once

#include <chrono>
#include <functional>

#include "transports/io/watched_fd.hpp"

namespace troupe::transports {

/// How sleep shows.
struct sleep_signs {
  /// The machine's own. `clock_jumps` is missing if the system gives no descriptor.
  static sleep_signs of_machine();

  /// Has eight bytes to read, or an error, after each jump of the wall clock. Does not block.
  unique_fd clock_jumps;
  std::function<std::chrono::seconds()> time_asleep;
};

/// Tells when the machine has slept, without any wake-up of its own. Use it only on the reactor's
/// thread.
class wake_watch {
 public:
  /// Without a descriptor, dead connections are left for TCP's probes to find.
  wake_watch(reactor& io, std::function<void()> on_wake,
             sleep_signs signs = sleep_signs::of_machine());

 private:
  void watch();

  watched_fd clock_;
  std::function<void()> on_wake_;
  std::function<std::chrono::seconds()> time_asleep_;
  std::chrono::seconds slept_;
};

}  // namespace troupe::transports
