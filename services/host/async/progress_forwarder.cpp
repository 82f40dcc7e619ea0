#include "services/host/async/progress_forwarder.hpp"

#include <utility>

namespace troupe::services {

void progress_forwarder::report(progress latest) {
  {
    const std::lock_guard lock{mutex_};
    if (std::exchange(latest_, std::move(latest))) return;
  }
  callbacks_->post([self = shared_from_this()] { self->deliver(); });
}

void progress_forwarder::deliver() {
  std::unique_lock lock{mutex_};
  const auto due = std::exchange(latest_, {});
  if (!due) return;
  running_ = true;
  lock.unlock();
  invoke_callback([&] { callback_(*due); });
  lock.lock();
  running_ = false;
}

void progress_forwarder::finish(task complete) {
  std::unique_lock lock{mutex_};
  // A host's own loop may be blocked in `get`, so the outcome must not queue behind it.
  const bool at_once = callbacks_->runner().uses_executor() && !running_;
  if (at_once) latest_.reset();
  lock.unlock();
  if (at_once) std::exchange(complete, [] {})();
  // What the callback holds is the host's, and is let go on a thread where it may block.
  callbacks_->post([self = shared_from_this(), complete = std::move(complete)] {
    self->callback_ = nullptr;
    complete();
  });
}

}  // namespace troupe::services
