#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "services/server/running/instance.hpp"

namespace troupe::serving {

/// What stands behind the `pending` of something that a handler asked the client. Unlike the
/// runtime's operations, it can be waited for on a pool's thread, since no such thread ends it.
class question : public detail::operation_of<json_text> {
 public:
  question(std::shared_ptr<instance> owner, ticket_ptr call)
      : owner_(std::move(owner)), call_(std::move(call)) {}

  bool ready() const override;
  bool wait(std::chrono::nanoseconds limit) override;
  void when_ready(std::function<void()> callback) override;
  void cancel() override;

  /// Keeps the first outcome, and gives the continuations, which are yet to be run.
  std::vector<std::function<void()>> settle(result<json_text> answer);

 private:
  const std::shared_ptr<instance> owner_;
  const ticket_ptr call_;
  mutable std::mutex mutex_;
  std::condition_variable settled_;
  bool ready_ = false;
  std::vector<std::function<void()>> continuations_;
};

}  // namespace troupe::serving
