#include "protocol/lifecycle/hang_detector.hpp"

#include <algorithm>

namespace troupe::protocol {

void hang_detector::on_call_abandoned(request_id call, time_point now,
                                      std::chrono::milliseconds limit) {
  if (limit.count() == 0) return;
  if (oldest_abandoned_ == 0) {
    oldest_abandoned_ = call;
    step_length_ = (limit + std::chrono::milliseconds{steps - 1}) / steps;
    next_step_ = expiry(now, step_length_);
  }
  oldest_abandoned_ = std::min(oldest_abandoned_, call);
}

auto hang_detector::on_deadline(time_point now) -> step {
  if (now < next_step_) return step::wait;
  next_step_ = ++steps_taken_ == steps ? never : expiry(now, step_length_);
  if (is_silent()) return step::wait;
  return steps_taken_ == 1 ? step::first_ping : step::second_ping;
}

}  // namespace troupe::protocol
