#pragma once

#include <cstdint>

namespace troupe::transports::control {

/// Tells a frozen daemon from a slow call, since every limit on a call is kept by the daemon.
/// Times are in ms. The relay shares this, so it needs no library.
class pulse {
 public:
  enum class step : std::uint8_t { wait, ping, give_up };

  /// With 0, as for a daemon that takes no pings, it waits for ever.
  explicit pulse(long patience = 0) : patience_(patience) {}

  /// The daemon has said something, or owes nothing.
  void rest() { *this = pulse{patience_}; }

  /// For a client that waits. The ping gets its whole time, however late it is sent.
  step check(long now) {
    if (patience_ <= 0) return step::wait;
    const long lull = patience_ / 6;
    if (due_ == 0) due_ = now + lull;
    if (now < due_) return step::wait;
    if (pinged_) return step::give_up;
    pinged_ = true;
    due_ = now + patience_ - lull;
    return step::ping;
  }

  /// When to check again; 0 while at rest.
  long due() const { return due_; }

 private:
  long patience_;
  long due_ = 0;
  bool pinged_ = false;
};

}  // namespace troupe::transports::control
