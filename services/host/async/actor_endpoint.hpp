#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include <caf/mailbox_element.hpp>
#include <caf/monitorable_actor.hpp>

#include "actors/runtime/messages.hpp"

namespace troupe::services {

/// The host's address among the actors. It has no mailbox or thread: any thread sends through it,
/// and what it receives is handled on the sender's thread, so it adds no hand-over to a call.
class actor_endpoint final : public caf::monitorable_actor {
 public:
  /// Must not block.
  using receiver = std::function<void(caf::type_erased_tuple&)>;

  actor_endpoint(caf::actor_config& setup, receiver on_message)
      : monitorable_actor(setup), on_message_(std::move(on_message)) {}

  /// The handle keeps the port alive.
  static std::pair<actors::host_actor, actor_endpoint*> open(caf::actor_system& system,
                                                             receiver on_message);

  std::uint64_t next_ticket() { return ++last_ticket_; }

  /// Dropped once the port is closed.
  template <class Actor, class Message>
  void send(const Actor& target, Message message) {
    deliver(target, caf::make_message_id(), std::move(message));
  }

  /// Calls `done` exactly once, with the `result<T>` that the target's interface promises.
  template <class T, class Actor, class Message, class Done>
  void request(const Actor& target, std::uint64_t ticket, Message message, Done done) {
    static_assert(
        caf::detail::tl_contains<typename Actor::signatures, actors::answers<Message, T>>::value);
    const bool registered = await(
        ticket, static_cast<bool>(target), [done = std::move(done)](caf::type_erased_tuple* reply) {
          done(reply != nullptr && reply->match_elements<actors::answer<T>>()
                   ? std::move(reply->get_mutable_as<actors::answer<T>>(0).outcome)
                   : result<T>{error{errc::cancelled,
                                     "cancelled: the scope or its host has been closed"}});
        });
    if (registered) deliver(target, caf::make_message_id(ticket), std::move(message));
  }

  /// Fails what is open and all later requests, and ends the port as an actor.
  void close();

  /// After `close`: waits until no thread is still inside a send, so that the system can go.
  void wait_for_senders() { const std::unique_lock lock{sending_}; }

  void enqueue(caf::mailbox_element_ptr mail, caf::execution_unit* context) override;

 private:
  /// Gets null if there will be no reply.
  using reply_handler = std::function<void(caf::type_erased_tuple*)>;

  bool await(std::uint64_t ticket, bool reachable, reply_handler handler);

  template <class Actor, class Message>
  void deliver(const Actor& target, caf::message_id id, Message message) {
    static_assert(caf::response_type_unbox<typename Actor::signatures,
                                           caf::detail::type_list<Message>>::valid);
    const std::shared_lock lock{sending_};
    if (closed_ || !target) return;
    caf::actor_cast<caf::abstract_actor*>(target)->enqueue(
        caf::make_mailbox_element(ctrl(), id, {}, std::move(message)), nullptr);
  }

  const receiver on_message_;
  std::atomic<std::uint64_t> last_ticket_{0};
  std::shared_mutex sending_;
  std::atomic<bool> closed_{false};
  std::mutex awaited_mutex_;
  std::unordered_map<std::uint64_t, reply_handler> awaited_;
};

}  // namespace troupe::services
