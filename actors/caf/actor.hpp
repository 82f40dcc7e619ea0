#pragma once

#include <exception>
#include <memory>
#include <string>
#include <utility>

#include <caf/actor_system.hpp>
#include <caf/send.hpp>
#include <caf/stateful_actor.hpp>
#include <caf/typed_event_based_actor.hpp>

#include "actors/caf/caf.hpp"
#include "protocol/time.hpp"

namespace troupe::actors {

using protocol::never;
using protocol::time_point;

/// The response to answer one request. If it is dropped, the answer is an error.
template <class T>
class promise {
 public:
  explicit promise(caf::response_promise response) : pending_(std::move(response)) {}
  promise(promise&&) noexcept = default;
  promise& operator=(promise&&) = delete;
  ~promise() {
    if (pending_.pending()) deliver(error{errc::cancelled, "cancelled: the host is shutting down"});
  }

  /// Only the first answer counts.
  void deliver(result<T> outcome) {
    if (pending_.pending()) pending_.deliver(answer<T>{std::move(outcome)});
  }

  const caf::strong_actor_ptr& requester() const { return pending_.source(); }

 private:
  caf::response_promise pending_;
};

/// An actor's one timer. CAF's delayed messages cannot be cancelled, but a request's timeout can.
class alarm {
 public:
  alarm(caf::scheduled_actor* self, std::function<void()> ring)
      : self_(self), ring_(std::move(ring)) {}
  ~alarm() { cancel(); }
  alarm(const alarm&) = delete;
  alarm& operator=(const alarm&) = delete;

  /// Rings at `when`, and perhaps before. A timer that is no longer needed is brought forward
  /// rather than cancelled: a stream of calls then costs no timer changes, and an idle actor has
  /// none a moment later.
  void set(time_point when, time_point now) {
    constexpr std::chrono::milliseconds moment{100};
    if (when == never && armed_ != never) when = now + moment;
    if (when >= armed_) return;
    if (armed_ == never) await_timeout();
    cancel();
    armed_ = when;
    self_->clock().set_request_timeout(when, self_, id_);
  }

 private:
  void cancel() {
    if (std::exchange(armed_, never) != never) self_->clock().cancel_request_timeout(self_, id_);
  }

  void await_timeout() {
    id_ = self_->new_request_id(caf::message_priority::normal).response_id();
    self_->add_multiplexed_response_handler(id_, [this](caf::error&) {
      cancel();
      ring_();
    });
  }

  caf::scheduled_actor* self_;
  std::function<void()> ring_;
  caf::message_id id_;
  time_point armed_ = never;
};

/// What an actor's state class can do. That class has an `on` for each message of its interface,
/// which for a request also takes the `promise`, and may hide the four hooks below.
template <class Handle>
class actor_state {
 public:
  using handle = Handle;
  using pointer = typename Handle::pointer;

  explicit actor_state(pointer self) : self_(self) {}

  /// Runs after every message and alarm.
  void after_message() {}
  time_point deadline() const { return never; }
  void on_deadline() {}
  /// A monitored actor has ended. `fault` is empty if it was asked to.
  void on_down(const caf::actor_addr& /*who*/, const std::string& /*fault*/) {}

 protected:
  time_point now() const { return self_->clock().now(); }
  Handle self() const { return caf::actor_cast<Handle>(self_); }
  caf::actor_system& system() const { return self_->home_system(); }
  void quit() { self_->quit(); }

  template <class Sender>
  Sender sender() const {
    return caf::actor_cast<Sender>(self_->current_sender());
  }

  template <class Receiver, class Message>
  void send(const Receiver& receiver, Message message) const {
    self_->send(receiver, std::move(message));
  }

  template <class Other>
  void monitor(const Other& other) {
    self_->monitor(other);
  }

  template <class Other>
  void demonitor(const Other& other) {
    self_->demonitor(other.address());
  }

 private:
  pointer self_;
};

/// Empty if there is none.
inline std::string describe_fault(const caf::actor_system& system, const caf::error& fault) {
  if (!fault) return {};
  const bool has_words =
      fault == caf::sec::runtime_error && fault.context().match_elements<std::string>();
  return has_words ? fault.context().get_as<std::string>(0) : system.render(fault);
}

namespace detail {

/// Runs a state class as an actor.
template <class State>
class driver {
 public:
  using pointer = typename State::pointer;

  template <class... Args>
  explicit driver(pointer self, Args&&... args)
      : self_(self), state_(self, std::forward<Args>(args)...), alarm_(self, [this] {
          state_.on_deadline();
          after_message();
        }) {
    self->set_down_handler([this](caf::down_msg& down) {
      state_.on_down(down.source, describe_fault(self_->home_system(), down.reason));
      after_message();
    });
    after_message();
  }

  template <class... Signatures>
  typename State::handle::behavior_type behavior(caf::detail::type_list<Signatures...>) {
    return {handler(std::type_identity<Signatures>{})...};
  }

 private:
  template <class Message>
  auto handler(std::type_identity<takes<Message>>) {
    return [this](Message& message) {
      state_.on(message);
      after_message();
    };
  }

  template <class Message, class T>
  auto handler(std::type_identity<
               caf::typed_mpi<caf::detail::type_list<Message>, caf::output_tuple<answer<T>>>>) {
    return [this](Message& message) {
      state_.on(message, promise<T>{self_->make_response_promise()});
      after_message();
      return caf::delegated<answer<T>>{};
    };
  }

  void after_message() {
    state_.after_message();
    // CAF keeps an actor that has quit for as long as it awaits a timeout.
    if (self_->getf(caf::abstract_actor::is_shutting_down_flag)) return;
    alarm_.set(state_.deadline(), self_->clock().now());
  }

  pointer self_;
  State state_;
  alarm alarm_;
};

template <class State>
struct driver_slot {
  std::unique_ptr<driver<State>> running;
};

/// CAF's own handlers for these cases print to stdout.
inline void silence_default_handlers(caf::scheduled_actor* self) {
  self->set_default_handler(caf::drop);
  self->set_exception_handler([](std::exception_ptr& thrown) -> caf::error {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::exception& failure) {
      return caf::make_error(caf::sec::runtime_error, std::string{failure.what()});
    } catch (...) {
      return caf::sec::runtime_error;
    }
  });
}

}  // namespace detail

/// Creating a system or an actor makes the calling thread hold that system's logger, and the
/// system's destructor waits for every holder. This lets go, so that any thread can end a host.
class logger_guard {
 public:
  ~logger_guard() {
    if (caf::logger::current_logger() != held_before_)
      caf::logger::set_current_actor_system(nullptr);
  }

 private:
  const caf::logger* held_before_ = caf::logger::current_logger();
};

/// Starts an actor whose state is `State{self, args...}`.
template <class State, class... Args>
typename State::handle spawn_actor(caf::actor_system& system, Args... args) {
  using handle = typename State::handle;
  using self_type = typename handle::template stateful_pointer<detail::driver_slot<State>>;
  const logger_guard on_return;
  return system.spawn([args...](self_type self) -> typename handle::behavior_type {
    detail::silence_default_handlers(self);
    self->state.running = std::make_unique<detail::driver<State>>(self, args...);
    return self->state.running->behavior(typename handle::signatures{});
  });
}

/// Sends from outside any actor, as from a pool thread or a connection.
template <class Receiver, class Message>
void send_anonymously(const Receiver& receiver, Message message) {
  caf::anon_send(receiver, std::move(message));
}

}  // namespace troupe::actors
