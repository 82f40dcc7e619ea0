#pragma once

#include <chrono>
#include <coroutine>
#include <functional>
#include <memory>
#include <utility>

#include <troupe/result.hpp>

namespace troupe {

namespace detail {

/// What `pending` needs from the runtime. Not for hosts.
class operation {
 public:
  virtual ~operation() = default;
  virtual bool ready() const = 0;
  /// False on timeout, and at once on a thread that must not wait.
  virtual bool wait(std::chrono::nanoseconds limit) = 0;
  virtual void when_ready(std::function<void()> callback) = 0;
  virtual void cancel() = 0;
};

template <class T>
struct operation_of : operation {
  /// Written once, before `ready()` turns true.
  result<T> outcome = error{};
};

error would_deadlock();

}  // namespace detail

/// The outcome of an operation that is under way: wait for it, continue it with a callback,
/// `co_await` it or cancel it. Copies share the operation, which goes on if all are dropped.
/// Every operation ends exactly once, at the latest when its host shuts down or, for one of a chat
/// or a gateway, when its `chats` or `gateway` is destroyed.
template <class T>
class pending {
 public:
  /// Not for hosts.
  explicit pending(std::shared_ptr<detail::operation_of<T>> operation)
      : operation_(std::move(operation)) {}

  /// Whether `get` would return at once.
  bool ready() const { return operation_->ready(); }

  /// Waits for the outcome. Waiting could deadlock inside a callback, and in a `handler` while 128
  /// others wait. There this fails with `usage` and `may_have_run`, and the operation goes on. The
  /// questions of a `request` can be waited for anywhere. On the thread of an `executor`, do not
  /// wait for a call that needs one of the host's hooks.
  result<T> get() const {
    if (!operation_->wait(std::chrono::nanoseconds::max())) return detail::would_deadlock();
    return operation_->outcome;
  }

  /// Waits at most `limit`, and not at all where `get` would not. Returns `ready()`.
  template <class Rep, class Period>
  bool wait_for(std::chrono::duration<Rep, Period> limit) const {
    using std::chrono::nanoseconds;
    if (limit <= limit.zero()) return operation_->wait(nanoseconds::zero());
    const bool fits = std::chrono::duration<double>{limit} < std::chrono::years{100};
    return operation_->wait(fits ? std::chrono::ceil<nanoseconds>(limit) : nanoseconds::max());
  }

  /// Calls `callback` with the outcome; there may be several. A host runs these callbacks one at a
  /// time and, until it is destroyed, never inside the call that registered them.
  void then(std::function<void(const result<T>&)> callback) const {
    operation_->when_ready(
        [operation = operation_, callback = std::move(callback)] { callback(operation->outcome); });
  }

  /// Ends the operation with `cancelled`, unless it ends otherwise first. A call, a login and
  /// `gateway::serve` are stopped. Of other operations only the wait ends, unless their contract
  /// says more, and a shutdown cannot be cancelled.
  void cancel() const { operation_->cancel(); }

  /// A coroutine resumes where `then` would call back.
  bool await_ready() const { return ready(); }
  void await_suspend(std::coroutine_handle<> waiter) const {
    // The coroutine may resume, and destroy this object, before the call returns.
    const auto kept = operation_;
    kept->when_ready([waiter] { waiter.resume(); });
  }
  result<T> await_resume() const { return operation_->outcome; }

 private:
  std::shared_ptr<detail::operation_of<T>> operation_;
};

}  // namespace troupe
