#include "services/host/async/operation.hpp"

#include "transports/threads/brief_poll.hpp"

namespace troupe::services {

void completion_state::join() {
  if (const auto& scheduler = continuations_->runner().pool().scheduler())
    scheduler->wait([this] { return has_ended(); }, transports::manual_scheduler::no_limit);
  std::unique_lock lock{mutex_};
  done_.wait(lock, [this] { return has_ended(); });
}

bool completion_state::wait_at_most(std::chrono::nanoseconds limit) {
  if (ended_ || is_in_callback()) return ended_;
  const transports::blocking_permit permit;
  if (!permit) return ended_;
  if (on_block) std::call_once(blocked_, on_block);
  const auto& scheduler = continuations_->runner().pool().scheduler();
  if (constexpr std::chrono::microseconds quick_call{100}; !scheduler && limit >= quick_call)
    for (const transports::brief_poll poll{quick_call}; !ended_ && poll.yield();) {
    }
  if (limit > std::chrono::years{100}) return join(), true;
  if (scheduler) return scheduler->wait([this] { return has_ended(); }, limit);
  std::unique_lock lock{mutex_};
  return done_.wait_for(lock, limit, [this] { return has_ended(); });
}

void completion_state::add_continuation(task callback) {
  std::unique_lock lock{mutex_};
  if (!ended_) return callbacks_.push_back(std::move(callback));
  lock.unlock();
  continuations_->post(std::move(callback));
}

std::unique_lock<std::mutex> completion_state::begin_completion() {
  std::unique_lock lock{mutex_};
  if (ended_) lock.unlock();
  return lock;
}

void completion_state::end_completion(std::unique_lock<std::mutex> lock) {
  ended_ = true;
  auto due = std::exchange(callbacks_, {});
  lock.unlock();
  done_.notify_all();
  for (auto& callback : due) continuations_->post(std::move(callback));
}

}  // namespace troupe::services
