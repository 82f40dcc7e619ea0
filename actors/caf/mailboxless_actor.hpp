#pragma once

#include <functional>
#include <utility>

#include <caf/actor_system.hpp>
#include <caf/make_actor.hpp>
#include <caf/monitorable_actor.hpp>

namespace troupe::actors {

/// An actor without a mailbox. It handles each message at once, on the sender's thread.
class mailboxless_actor final : public caf::monitorable_actor {
 public:
  /// Must be thread-safe, and must not block.
  using handler = std::function<void(caf::mailbox_element&)>;

  mailboxless_actor(caf::actor_config& setup, handler on_mail)
      : monitorable_actor(setup), on_mail_(std::move(on_mail)) {}

  static caf::strong_actor_ptr make(caf::actor_system& system, handler on_mail) {
    caf::actor_config setup;
    return caf::make_actor<mailboxless_actor, caf::strong_actor_ptr>(
        system.next_actor_id(), system.node(), &system, setup, std::move(on_mail));
  }

  /// Tells the monitors of `actor`, which came from `make` or is null, that it has ended.
  static void end(const caf::strong_actor_ptr& actor, caf::error reason = {}) {
    if (actor) static_cast<mailboxless_actor*>(actor->get())->cleanup(std::move(reason), nullptr);
  }

  void enqueue(caf::mailbox_element_ptr mail, caf::execution_unit* /*context*/) override {
    on_mail_(*mail);
  }

 private:
  const handler on_mail_;
};

}  // namespace troupe::actors
