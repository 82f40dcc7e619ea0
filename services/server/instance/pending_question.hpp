#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "services/server/instance/local_server_instance.hpp"

namespace troupe::serving {

/// The state of the `pending` that a handler gets when it asks the client. A handler may wait for
/// it on a pool's thread, because the answer never needs such a thread.
class pending_question : public detail::operation_of<json_text> {
 public:
  pending_question(std::shared_ptr<local_server_instance> owner, call_ptr call)
      : owner_(std::move(owner)), call_(std::move(call)) {}

  bool ready() const override;
  bool wait(std::chrono::nanoseconds limit) override;
  void when_ready(std::function<void()> callback) override;
  void cancel() override;

  /// Keeps the first outcome, and returns the continuations for the caller to run.
  std::vector<std::function<void()>> settle(result<json_text> answer);

 private:
  const std::shared_ptr<local_server_instance> owner_;
  const call_ptr call_;
  /// The host's threads wait for the answer, which comes on the transport's thread.
  mutable std::mutex mutex_;
  std::condition_variable settled_;
  bool ready_ = false;
  std::vector<std::function<void()>> continuations_;
};

}  // namespace troupe::serving
