#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "services/server/running/server_instance.hpp"

namespace troupe::serving {

/// What stands behind the `pending` of something that a handler asked the client. Unlike the
/// runtime's operations, it can be waited for on a pool's thread, since no such thread ends it.
class pending_question : public detail::operation_of<json_text> {
 public:
  pending_question(std::shared_ptr<server_instance> owner, call_ptr call)
      : owner_(std::move(owner)), call_(std::move(call)) {}

  bool ready() const override;
  bool wait(std::chrono::nanoseconds limit) override;
  void when_ready(std::function<void()> callback) override;
  void cancel() override;

  /// Keeps the first outcome, and gives the continuations, which are yet to be run.
  std::vector<std::function<void()>> settle(result<json_text> answer);

 private:
  const std::shared_ptr<server_instance> owner_;
  const call_ptr call_;
  mutable std::mutex mutex_;
  std::condition_variable settled_;
  bool ready_ = false;
  std::vector<std::function<void()>> continuations_;
};

}  // namespace troupe::serving
