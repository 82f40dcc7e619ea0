#pragma once

#include <chrono>
#include <functional>

#include "transports/io/watched_fd.hpp"
#include "transports/os/clocks.hpp"

namespace troupe::transports {

/// The signs from which a `suspend_monitor` learns of a suspension. Tests supply their own.
struct suspend_clocks {
  static suspend_clocks of_machine() { return {watch_clock_jumps(), time_suspended}; }

  /// As `watch_clock_jumps` gives it. May be empty.
  unique_fd clock_jumps;
  std::function<std::chrono::seconds()> time_asleep;
};

/// Calls `on_wake` when the machine resumes from a suspension, without polling. Use it only on the
/// reactor's thread.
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
