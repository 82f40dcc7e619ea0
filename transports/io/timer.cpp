#include "transports/io/timer.hpp"

#include "transports/io/event_loop.hpp"

namespace troupe::transports {

timer::~timer() {
  if (place_) io_.loop().disarm(*this);
}

void timer::set(protocol::time_point when, std::function<void()> task) {
  if (when == protocol::never) return cancel();
  // Destroyed last, because it may own this timer.
  const auto replaced = std::exchange(task_, std::move(task));
  due_ = when;
  if (!place_ || when < (*place_)->first) io_.loop().arm(*this);
}

void timer::cancel() {
  due_ = protocol::never;
  const auto dropped = std::exchange(task_, nullptr);
}

void timer::on_expiry(protocol::time_point now) {
  if (due_ == protocol::never) return;
  if (due_ > now) return io_.loop().arm(*this);
  due_ = protocol::never;
  std::exchange(task_, nullptr)();
}

}  // namespace troupe::transports
