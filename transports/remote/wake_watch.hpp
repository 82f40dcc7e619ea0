#pragma once

#include <chrono>
#include <functional>

#include "transports/io/watched_fd.hpp"

namespace troupe::transports {

/// Tells when the machine has slept, without any wake-up of its own. Use it only on the reactor's
/// thread.
class wake_watch {
 public:
  /// If the system gives no descriptor, dead connections are left for TCP's probes to find.
  wake_watch(reactor& io, std::function<void()> on_wake);

 private:
  void watch();

  watched_fd clock_;
  std::function<void()> on_wake_;
  std::chrono::seconds slept_;
};

}  // namespace troupe::transports
