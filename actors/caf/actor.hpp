#pragma once

// The one way to write an actor: derive a state class from `actor_state`, and start it with
// `spawn_actor`. The CAF actor that runs the state is the same class for all, in `actor.cpp`.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <caf/response_promise.hpp>

#include "actors/caf/any_message.hpp"
#include "protocol/time.hpp"

namespace troupe::actors {

using protocol::never;
using protocol::time_point;

namespace detail {

class state_hosting_actor;

void send_reply(caf::response_promise& pending, any_message reply);
error dropped_promise_error();

}  // namespace detail

/// The duty to answer one request. Destroying it unanswered sends an error.
template <class T>
class promise {
 public:
  explicit promise(caf::response_promise response) : pending_(std::move(response)) {}
  promise(promise&&) noexcept = default;
  promise& operator=(promise&&) = delete;
  ~promise() {
    if (pending_.pending()) deliver(detail::dropped_promise_error());
  }

  /// Only the first answer counts.
  void deliver(result<T> outcome) {
    if (pending_.pending())
      detail::send_reply(pending_, any_message{answer<T>{std::move(outcome)}});
  }

  /// Passes the request on as `message`. `receiver` then answers the requester directly.
  template <class Message, answers_with<Message, T> Receiver>
  void delegate(const Receiver& receiver, Message message) {
    if (!pending_.pending() || !receiver) return;
    const auto passed = std::exchange(pending_, {});
    enqueue(actor_behind(receiver), passed.source(), passed.id(), any_message{std::move(message)});
  }

  const caf::strong_actor_ptr& requester() const { return pending_.source(); }

 private:
  caf::response_promise pending_;
};

/// A message or request that is not in its receiver's interface.
struct unhandled_message {
  caf::strong_actor_ptr sender;
  caf::message_id id;
  any_message content;

  /// `receiver` sees the original sender, and answers it if this is a request.
  template <class Receiver>
  void forward_to(const Receiver& receiver) const {
    enqueue(actor_behind(receiver), sender, id, content);
  }
};

/// The operations of a running CAF actor, without its types. State classes use `actor_state`.
class actor_context {
 public:
  explicit actor_context(detail::state_hosting_actor& actor) : actor_(actor) {}

  caf::actor_addr address() const;
  caf::strong_actor_ptr handle() const;
  const caf::strong_actor_ptr& current_sender() const;
  caf::actor_system& system() const;
  time_point now() const;

  void send(caf::abstract_actor* receiver, any_message message) const;
  /// `done` gets an empty message if the receiver ends without answering.
  void request(caf::abstract_actor* receiver, any_message message,
               std::function<void(const any_message&)> done) const;
  caf::response_promise make_promise() const;

  void monitor(caf::abstract_actor* other) const;
  void demonitor(const caf::actor_addr& other) const;
  void quit() const;

 private:
  detail::state_hosting_actor& actor_;
};

/// The base of an actor's state class. That class has an `on` for each message of its interface,
/// which for a request also takes the `promise`. It may hide the five hooks below.
template <class Handle>
class actor_state {
 public:
  using handle = Handle;
  using pointer = actor_context*;

  explicit actor_state(pointer context) : context_(context) {}

  /// Runs after the constructor and after every message, reply and deadline.
  void after_message() {}
  /// When `on_deadline` is to run. It may also run earlier.
  time_point deadline() const { return never; }
  void on_deadline() {}
  /// A monitored actor has ended. `fault` is empty if it was asked to.
  void on_down(const caf::actor_addr& /*who*/, const std::string& /*fault*/) {}
  /// Returns whether the state has taken over the message. If not, its sender gets an error.
  bool on_unhandled(const unhandled_message& /*message*/) { return false; }

 protected:
  time_point now() const { return context_->now(); }
  Handle self() const { return caf::actor_cast<Handle>(context_->handle()); }
  caf::actor_system& system() const { return context_->system(); }
  void quit() { context_->quit(); }

  template <class Sender>
  Sender sender() const {
    return caf::actor_cast<Sender>(context_->current_sender());
  }

  /// Does nothing if `receiver` is null.
  template <class Message, takes_message<Message> Receiver>
  void send(const Receiver& receiver, Message message) const {
    context_->send(actor_behind(receiver), any_message{std::move(message)});
  }

  /// Calls `done` in this actor with a `std::optional<result<T>>`, which is empty if the receiver
  /// is null or ends without answering. There is no timeout.
  template <class T, class Message, answers_with<Message, T> Receiver, class Done>
  void request(const Receiver& receiver, Message message, Done done) const {
    context_->request(actor_behind(receiver), any_message{std::move(message)},
                      [done = std::move(done)](const any_message& reply) mutable {
                        auto* answered = reply.find<answer<T>>();
                        done(answered != nullptr
                                 ? std::optional<result<T>>{std::move(answered->outcome)}
                                 : std::nullopt);
                      });
  }

  template <class Other>
  void monitor(const Other& other) {
    context_->monitor(actor_behind(other));
  }

  template <class Other>
  void demonitor(const Other& other) {
    context_->demonitor(other.address());
  }

 private:
  pointer context_;
};

/// Describes why an actor ended. Empty if it ended normally.
std::string describe_fault(const caf::actor_system& system, const caf::error& fault);

/// Creating a system or an actor makes the calling thread hold that system's logger, and the
/// system's destructor waits for every holder. This guard releases the logger at the end of its
/// scope, so that any thread can destroy a host.
class caf_logger_guard {
 public:
  caf_logger_guard();
  ~caf_logger_guard();

 private:
  const caf::logger* held_before_;
};

namespace detail {

/// What the CAF actor needs of a state class.
class type_erased_actor_state {
 public:
  virtual ~type_erased_actor_state() = default;

  /// Returns false if the message is not in the interface.
  virtual bool dispatch(const any_message& message, actor_context& context) = 0;
  virtual bool on_unhandled(const unhandled_message& message) = 0;
  virtual void on_down(const caf::actor_addr& who, const std::string& fault) = 0;
  virtual void on_deadline() = 0;
  virtual void after_message() = 0;
  virtual time_point deadline() = 0;
};

template <class State, class Handle = typename State::handle>
class state_holder;

/// Holds a state class, and passes each message of its interface to the matching `on`.
template <class State, class... Signatures>
class state_holder<State, caf::typed_actor<Signatures...>> final : public type_erased_actor_state {
 public:
  template <class... Args>
  explicit state_holder(actor_context* context, Args&&... args)
      : state_(context, std::forward<Args>(args)...) {}

  bool dispatch(const any_message& message, actor_context& context) override {
    return (try_handler(std::type_identity<Signatures>{}, message, context) || ...);
  }

  bool on_unhandled(const unhandled_message& message) override {
    return state_.on_unhandled(message);
  }
  void on_down(const caf::actor_addr& who, const std::string& fault) override {
    state_.on_down(who, fault);
  }
  void on_deadline() override { state_.on_deadline(); }
  void after_message() override { state_.after_message(); }
  time_point deadline() override { return state_.deadline(); }

 private:
  template <class Message>
  bool try_handler(std::type_identity<takes<Message>> /*signature*/, const any_message& message,
                   actor_context& /*context*/) {
    auto* found = message.find<Message>();
    if (found != nullptr) state_.on(*found);
    return found != nullptr;
  }

  template <class Message, class T>
  bool try_handler(std::type_identity<answers<Message, T>> /*signature*/,
                   const any_message& message, actor_context& context) {
    auto* found = message.find<Message>();
    if (found != nullptr) state_.on(*found, promise<T>{context.make_promise()});
    return found != nullptr;
  }

  State state_;
};

using state_factory = std::function<std::unique_ptr<type_erased_actor_state>(actor_context*)>;

caf::strong_actor_ptr spawn_state_actor(caf::actor_system& system, state_factory make_state);

}  // namespace detail

/// Starts an actor. Its first turn constructs its state as `State{context, args...}`.
template <class State, class... Args>
typename State::handle spawn_actor(caf::actor_system& system, Args... args) {
  return caf::actor_cast<typename State::handle>(detail::spawn_state_actor(
      system, [... args = std::move(args)](actor_context* context) mutable {
        return std::unique_ptr<detail::type_erased_actor_state>{
            new detail::state_holder<State>(context, std::move(args)...)};
      }));
}

/// Sends from outside any actor, as from a pool thread or a connection.
template <class Message, takes_message<Message> Receiver>
void send_anonymously(const Receiver& receiver, Message message) {
  enqueue(actor_behind(receiver), nullptr, caf::make_message_id(), any_message{std::move(message)});
}

}  // namespace troupe::actors
