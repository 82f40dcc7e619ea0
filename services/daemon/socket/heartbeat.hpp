#pragma once

#include <cstdint>

namespace troupe::daemon::control {

/// Decides when a waiting client pings the daemon, and when it gives up. The daemon enforces all
/// timeouts of calls, so a client of a frozen daemon would otherwise wait for ever. Times are in
/// ms. The relay uses this too, so it needs no library.
class heartbeat {
 public:
  enum class step : std::uint8_t { wait, ping, give_up };

  /// With 0, as for a daemon that takes no pings, it waits for ever.
  explicit heartbeat(long timeout = 0) : timeout_(timeout) {}

  /// Call this when the daemon has sent something, or the client has stopped waiting.
  void reset() { *this = heartbeat{timeout_}; }

  /// Call this while waiting. A ping gets its full time to be answered, however late it is sent.
  step check(long now) {
    if (timeout_ <= 0) return step::wait;
    const long idle_time = timeout_ / 6;
    if (due_ == 0) due_ = now + idle_time;
    if (now < due_) return step::wait;
    if (pinged_) return step::give_up;
    pinged_ = true;
    due_ = now + timeout_ - idle_time;
    return step::ping;
  }

  /// When to call `check` again. 0 after `reset`.
  long due() const { return due_; }

 private:
  long timeout_;
  long due_ = 0;
  bool pinged_ = false;
};

}  // namespace troupe::daemon::control
