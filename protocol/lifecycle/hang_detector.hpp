#pragma once

#include <cstdint>
#include <utility>

#include "protocol/time.hpp"
#include "protocol/wire/rpc.hpp"

namespace troupe::protocol {

/// Decides when a server that has stopped answering is replaced.
///
/// The check starts when a call times out or is cancelled, and any message from the server ends it.
/// The limit is counted in three equal steps: two pings, then the verdict. Each step begins when
/// the last was taken, so a pause of Troupe's own process cannot use up the server's time.
class hang_detector {
 public:
  enum class step : std::uint8_t { wait, first_ping, second_ping };

  /// `limit` is `unresponsiveMs`; zero switches the check off.
  void on_call_abandoned(request_id call, time_point now, std::chrono::milliseconds limit);
  void on_sign_of_life() { *this = {}; }

  /// Whether a ping must go ahead of a new call, which may keep a healthy server from answering.
  bool needs_ping_before_call() {
    return oldest_abandoned_ != 0 && !std::exchange(has_pinged_early_, true);
  }

  step on_deadline(time_point now);
  time_point deadline() const { return next_step_; }

  /// Whether the whole limit has passed in silence.
  bool is_silent() const { return steps_taken_ == steps; }
  /// A call that is older than this may be what keeps the server busy, and protects it.
  request_id oldest_abandoned() const { return oldest_abandoned_; }

 private:
  static constexpr int steps = 3;

  request_id oldest_abandoned_ = 0;
  bool has_pinged_early_ = false;
  int steps_taken_ = 0;
  std::chrono::milliseconds step_length_{0};
  time_point next_step_ = never;
};

}  // namespace troupe::protocol
