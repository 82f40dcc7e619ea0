#pragma once

#include <cstdint>

namespace troupe::daemon::control {

/// Tells a frozen daemon from a slow call, since every limit on a call is kept by the daemon.
/// Times are in ms. The relay shares this, so it needs no library.
class heartbeat {
 public:
  enum class step : std::uint8_t { wait, ping, give_up };

  /// With 0, as for a daemon that takes no pings, it waits for ever.
  explicit heartbeat(long timeout = 0) : timeout_(timeout) {}

  /// The daemon has said something, or owes nothing.
  void reset() { *this = heartbeat{timeout_}; }

  /// For a client that waits. The ping gets its whole time, however late it is sent.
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

  /// When to check again; 0 while at rest.
  long due() const { return due_; }

 private:
  long timeout_;
  long due_ = 0;
  bool pinged_ = false;
};

}  // namespace troupe::daemon::control
