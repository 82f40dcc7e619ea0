#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <troupe/pending.hpp>

#include "services/host/async/callbacks.hpp"

namespace troupe::services {

/// The runtime's side of a `pending`.
template <class T>
class operation final : public detail::operation_of<T> {
 public:
  explicit operation(std::shared_ptr<strand> continuations)
      : continuations_(std::move(continuations)) {}

  /// Set before the operation is handed out. Without it, cancelling just stops waiting.
  task on_cancel;
  /// The same, for when a thread is about to wait.
  task on_block;

  /// Only the first outcome counts.
  void complete(result<T> value) {
    std::vector<task> due;
    {
      const std::lock_guard lock{mutex_};
      if (ready_) return;
      this->outcome = std::move(value);
      ready_ = true;
      due.swap(callbacks_);
    }
    done_.notify_all();
    for (auto& callback : due) continuations_->post(std::move(callback));
  }

  bool ready() const override { return ready_; }

  bool wait(std::chrono::nanoseconds limit) override {
    if (ready_ || is_in_callback()) return ready_;
    const transports::wait_permit permit;
    if (!permit) return ready_;
    if (on_block) std::call_once(blocked_, on_block);
    if (limit > std::chrono::years{100}) return join(), true;
    std::unique_lock lock{mutex_};
    return done_.wait_for(lock, limit, [this] { return ready(); });
  }

  /// Waits on any thread, for what needs no callback to end.
  void join() {
    std::unique_lock lock{mutex_};
    done_.wait(lock, [this] { return ready(); });
  }

  void when_ready(task callback) override {
    {
      const std::lock_guard lock{mutex_};
      if (!ready_) return callbacks_.push_back(std::move(callback));
    }
    continuations_->post(std::move(callback));
  }

  void cancel() override {
    if (ready_) return;
    if (on_cancel)
      on_cancel();
    else
      complete(error{errc::cancelled, "cancelled", delivery::may_have_run});
  }

 private:
  const std::shared_ptr<strand> continuations_;
  std::once_flag blocked_;
  std::mutex mutex_;
  std::condition_variable done_;
  std::atomic<bool> ready_{false};
  std::vector<task> callbacks_;
};

}  // namespace troupe::services
