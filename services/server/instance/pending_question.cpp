#include "services/server/instance/pending_question.hpp"

namespace troupe::serving {

bool pending_question::ready() const {
  const std::scoped_lock lock{mutex_};
  return ready_;
}

bool pending_question::wait(std::chrono::nanoseconds limit) {
  if (auto* const scheduler = owner_->scheduler())
    return scheduler->wait([this] { return ready(); }, limit);
  // The clock would overflow on the way to a deadline that far off.
  constexpr std::chrono::nanoseconds longest = std::chrono::years{100};
  std::unique_lock lock{mutex_};
  return settled_.wait_for(lock, std::min(limit, longest), [this] { return ready_; });
}

void pending_question::when_ready(std::function<void()> callback) {
  std::function<void()> guarded = [owner = owner_, call = call_, callback = std::move(callback)] {
    owner->guard(*call, callback);
  };
  std::unique_lock lock{mutex_};
  if (!ready_) return continuations_.push_back(std::move(guarded));
  lock.unlock();
  owner_->post(std::move(guarded));
}

void pending_question::cancel() {
  for (auto& continuation :
       settle(error{errc::cancelled, "the question was cancelled", delivery::may_have_run}))
    owner_->post(std::move(continuation));
}

std::vector<std::function<void()>> pending_question::settle(result<json_text> answer) {
  const std::scoped_lock lock{mutex_};
  if (!std::exchange(ready_, true)) outcome = std::move(answer);
  settled_.notify_all();
  return std::exchange(continuations_, {});
}

}  // namespace troupe::serving
