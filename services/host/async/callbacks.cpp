#include "services/host/async/callbacks.hpp"

#include <utility>

#include "protocol/text/text.hpp"

namespace troupe::services {
namespace {

thread_local bool in_callback = false;
/// The report of the runner whose task this thread is running.
thread_local const exception_report* current_report = nullptr;

void call_reporting(const task& callback, const exception_report* report) {
  const auto* const outer = std::exchange(current_report, report);
  invoke_callback(callback);
  current_report = outer;
}

}  // namespace

bool is_in_callback() {
  return in_callback;
}

void invoke_callback(const task& callback) noexcept {
  const bool outer = std::exchange(in_callback, true);
  try {
    callback();
  } catch (...) {
    if (current_report != nullptr) (*current_report)(protocol::current_exception_message());
  }
  in_callback = outer;
}

void callback_runner::run_here(const task& callback) const {
  call_reporting(callback, report_.get());
}

void callback_runner::post(task callback) {
  task guarded = [callback = std::move(callback), report = report_] {
    call_reporting(callback, report.get());
  };
  if (executor_) return executor_(std::move(guarded));
  // NOLINTNEXTLINE(bugprone-use-after-move): a pool that refuses a task leaves it alone.
  if (!pool_.post(std::move(guarded))) guarded();
}

void strand::post(task callback) {
  {
    const std::lock_guard lock{mutex_};
    queue_.push_back(std::move(callback));
    if (std::exchange(scheduled_, true)) return;
  }
  runner_->post([self = shared_from_this()] { self->run_queued(); });
}

void strand::run_queued() {
  std::deque<task> batch;
  for (bool first = true;; first = false) {
    {
      const std::lock_guard lock{mutex_};
      scheduled_ = !queue_.empty();
      if (!scheduled_) return;
      // A host's event loop has other things to do between batches.
      if (!first && runner_->uses_executor()) break;
      batch.swap(queue_);
    }
    for (; !batch.empty(); batch.pop_front()) invoke_callback(batch.front());
  }
  runner_->post([self = shared_from_this()] { self->run_queued(); });
}

}  // namespace troupe::services
