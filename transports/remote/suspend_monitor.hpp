#pragma once

#include <chrono>
#include <functional>

#include "transports/io/watched_fd.hpp"

namespace troupe::transports {

/// How sleep shows.
struct suspend_clocks {
  /// The machine's own. `clock_jumps` is missing if the system gives no descriptor.
  static suspend_clocks of_machine();

  /// Has eight bytes to read, or an error, after each jump of the wall clock. Does not block.
  unique_fd clock_jumps;
  std::function<std::chrono::seconds()> time_asleep;
};

/// Tells when the machine has slept, without any wake-up of its own. Use it only on the reactor's
/// thread.
class suspend_monitor {
 public:
  /// Without a descriptor, dead connections are left for TCP's probes to find.
  suspend_monitor(reactor& io, std::function<void()> on_wake,
                  suspend_clocks signs = suspend_clocks::of_machine());

 private:
  void watch();

  watched_fd clock_;
  std::function<void()> on_wake_;
  std::function<std::chrono::seconds()> time_asleep_;
  std::chrono::seconds slept_;
};

}  // namespace troupe::transports
