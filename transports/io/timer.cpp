#include "transports/io/timer.hpp"

#include <memory>

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

namespace troupe::transports {

struct timer::pending_wait {
  explicit pending_wait(timer& target)
      : owner(&target), asio_timer(target.io_.context(), target.due_) {}

  /// Still has an owner only when the reactor is destroyed. The task is dropped then, because it
  /// may be what keeps the owner alive.
  ~pending_wait() {
    if (owner == nullptr) return;
    owner->wait_ = nullptr;
    owner->cancel();
  }

  pending_wait(const pending_wait&) = delete;
  pending_wait& operator=(const pending_wait&) = delete;

  timer* owner;
  boost::asio::steady_timer asio_timer;
};

void timer::set(protocol::time_point when, std::function<void()> task) {
  if (when == protocol::never) return cancel();
  // Destroyed last, because it may own this timer.
  const auto replaced = std::exchange(task_, std::move(task));
  due_ = when;
  if (wait_ == nullptr || when < wait_->asio_timer.expiry()) arm();
}

void timer::cancel() {
  due_ = protocol::never;
  const auto dropped = std::exchange(task_, nullptr);
}

void timer::arm() {
  disarm();
  auto started = std::make_unique<pending_wait>(*this);
  wait_ = started.get();
  wait_->asio_timer.async_wait([wait = std::move(started)](boost::system::error_code /*aborted*/) {
    if (auto* const owner = std::exchange(wait->owner, nullptr)) owner->on_expiry();
  });
}

void timer::disarm() {
  if (wait_ == nullptr) return;
  wait_->owner = nullptr;
  std::exchange(wait_, nullptr)->asio_timer.cancel();
}

void timer::on_expiry() {
  wait_ = nullptr;
  if (due_ == protocol::never) return;
  if (due_ > std::chrono::steady_clock::now()) return arm();
  due_ = protocol::never;
  std::exchange(task_, nullptr)();
}

}  // namespace troupe::transports
