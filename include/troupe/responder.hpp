#pragma once

#include <functional>
#include <memory>
#include <utility>

#include <troupe/result.hpp>

namespace troupe {

namespace detail {

template <class T>
class response {
 public:
  virtual ~response() = default;
  virtual void send(result<T> answer) = 0;
  virtual bool withdrawn() const = 0;
  virtual void on_withdrawn(std::function<void()> callback) = 0;
};

}  // namespace detail

/// How a host answers something that the runtime asked: at once, or later from any thread. The
/// first answer counts. Dropping the last copy without one is a refusal.
template <class T>
class responder {
 public:
  /// Not for hosts.
  explicit responder(std::shared_ptr<detail::response<T>> state) : state_(std::move(state)) {}

  /// Gives the answer, or refuses with an error. Does not block.
  void operator()(result<T> answer) const { state_->send(std::move(answer)); }

  /// Whether the answer is no longer wanted, because its call or connection has ended.
  bool withdrawn() const { return state_->withdrawn(); }

  /// Calls `callback`, like any other of the host's, if that happens before the answer is given.
  void on_withdrawn(std::function<void()> callback) const {
    state_->on_withdrawn(std::move(callback));
  }

 private:
  std::shared_ptr<detail::response<T>> state_;
};

}  // namespace troupe
