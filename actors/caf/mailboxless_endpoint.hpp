#pragma once

// How code that is not an actor talks to actors.

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "actors/caf/any_message.hpp"

namespace troupe::actors {

/// Waits in a `mailboxless_endpoint` for the reply to one request.
class reply_handler {
 public:
  virtual ~reply_handler() = default;

  /// Is called exactly once, and must not block. `reply` is empty if no reply will come.
  virtual void on_reply(const any_message& reply) = 0;

  /// The outcome of a request that gets no reply.
  static error no_reply();
};

/// A `reply_handler` for a request that is answered with a `result<T>`.
template <class T>
class answer_handler : public reply_handler {
 public:
  virtual void on_answer(result<T> outcome) = 0;

  static result<T> outcome_of(const any_message& reply) {
    auto* const given = reply.find<answer<T>>();
    return given != nullptr ? std::move(given->outcome) : no_reply();
  }

 private:
  void on_reply(const any_message& reply) final { on_answer(outcome_of(reply)); }
};

/// An actor's address with no mailbox or thread behind it. Any thread may send through it. What it
/// receives is handled on the sender's thread, so it adds no thread switch to a call.
class mailboxless_endpoint {
 public:
  using receiver = std::function<void(const any_message&)>;

  mailboxless_endpoint(caf::actor_system& system, receiver on_message);

  /// Calls `on_message(Message&)` for each of `Messages` that arrives, and drops all others.
  /// `on_message` must not block. It is called for as long as an actor holds the endpoint's
  /// address.
  template <class... Messages, class Handler>
  static std::shared_ptr<mailboxless_endpoint> open(caf::actor_system& system, Handler on_message) {
    return std::make_shared<mailboxless_endpoint>(system, [on_message](const any_message& message) {
      [[maybe_unused]] const auto offer = [&](auto* typed) {
        if (typed != nullptr) on_message(*typed);
        return typed != nullptr;
      };
      static_cast<void>((offer(message.find<Messages>()) || ...));
    });
  }

  template <class Handle>
  Handle address() const {
    return caf::actor_cast<Handle>(self_);
  }

  /// A number that this endpoint has not given out before. Never 0.
  std::uint64_t next_ticket() { return ++last_ticket_; }

  /// Does nothing if `target` is null or the endpoint is closed.
  template <class Actor, class Message>
  void send(const Actor& target, Message message) {
    static_assert(takes_message<Actor, Message>);
    deliver(actor_behind(target), caf::make_message_id(), any_message{std::move(message)});
  }

  /// Sends a request, and gives `handler` the answer. That is `cancelled` if `target` is null or
  /// has ended, or if the endpoint is closed first. `ticket` must be unique among open requests.
  template <class T, class Actor, class Message>
  void request(const Actor& target, std::uint64_t ticket, Message message,
               std::shared_ptr<answer_handler<T>> handler) {
    static_assert(answers_with<Actor, Message, T>);
    deliver_request(actor_behind(target), ticket, any_message{std::move(message)},
                    std::move(handler));
  }

  /// The same with a function as the handler.
  template <class T, class Actor, class Message, std::invocable<result<T>> Done>
  void request(const Actor& target, std::uint64_t ticket, Message message, Done done) {
    request<T>(target, ticket, std::move(message),
               std::make_shared<function_handler<T, Done>>(std::move(done)));
  }

  /// For a caller with its own table of open requests: the endpoint keeps no entry and allocates no
  /// handler. The answer goes to the `on_untracked_answer` callback, unless the endpoint is closed.
  template <class T, class Actor, class Message>
  void request_untracked(const Actor& target, std::uint64_t ticket, Message message) {
    static_assert(answers_with<Actor, Message, T>);
    deliver_untracked(actor_behind(target), ticket, any_message{std::move(message)});
  }

  /// Sets that callback, which must not block. Call it before the first request of any kind.
  template <class T, std::invocable<std::uint64_t, result<T>> Callback>
  void on_untracked_answer(Callback callback) {
    on_untracked_reply([callback](std::uint64_t ticket, const any_message& reply) {
      callback(ticket, answer_handler<T>::outcome_of(reply));
    });
  }

  /// The handler of an open request, or null.
  std::shared_ptr<reply_handler> handler_of(std::uint64_t ticket) const;

  /// Fails all open and later requests. Actors that monitor the endpoint see it end.
  void close();

  /// After `close`, waits until no thread is still sending, so that the system can be destroyed.
  void wait_for_senders() const;

 private:
  template <class T, class Done>
  class function_handler final : public answer_handler<T> {
   public:
    explicit function_handler(Done done) : done_(std::move(done)) {}
    void on_answer(result<T> outcome) override { done_(std::move(outcome)); }

   private:
    Done done_;
  };

  struct request_table;
  using untracked_receiver = std::function<void(std::uint64_t ticket, const any_message& reply)>;

  void on_untracked_reply(untracked_receiver callback);
  void deliver_untracked(caf::abstract_actor* target, std::uint64_t ticket, any_message message);
  void deliver(caf::abstract_actor* target, caf::message_id id, any_message message);
  void deliver_request(caf::abstract_actor* target, std::uint64_t ticket, any_message message,
                       std::shared_ptr<reply_handler> handler);

  /// The actor behind `self_` shares this, and can outlive the endpoint.
  const std::shared_ptr<request_table> open_;
  caf::strong_actor_ptr self_;
  std::atomic<int> senders_{0};
  std::atomic<bool> closed_{false};
  std::atomic<std::uint64_t> last_ticket_{0};
};

namespace detail {
void when_terminated(caf::abstract_actor* actor, std::function<void()> callback);
}

/// Calls `callback` on the actor's thread once it has ended, or at once if it already has.
template <class Handle>
void when_terminated(const Handle& actor, std::function<void()> callback) {
  caf::abstract_actor* const target = actor_behind(actor);
  detail::when_terminated(target, std::move(callback));
}

}  // namespace troupe::actors
