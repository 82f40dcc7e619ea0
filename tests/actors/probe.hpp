#pragma once

#include <functional>

#include <caf/actor_config.hpp>
#include <caf/actor_system.hpp>
#include <caf/make_actor.hpp>
#include <caf/monitorable_actor.hpp>

namespace troupe::test {

/// An actor without a mailbox: it hears each message during its sender's turn.
class probe final : public caf::monitorable_actor {
 public:
  using ear = std::function<void(const caf::type_erased_tuple&)>;

  probe(caf::actor_config& config, ear hear) : monitorable_actor(config), hear_(std::move(hear)) {}

  static caf::strong_actor_ptr make(caf::actor_system& system, ear hear = {}) {
    caf::actor_config config;
    return caf::make_actor<probe, caf::strong_actor_ptr>(system.next_actor_id(), system.node(),
                                                         &system, config, std::move(hear));
  }

  using monitorable_actor::enqueue;
  void enqueue(caf::mailbox_element_ptr mail, caf::execution_unit* /*context*/) override {
    if (hear_) hear_(mail->content());
  }

  /// The length of CAF's list of this actor's monitors and links.
  std::size_t attachments() const {
    std::size_t count = 0;
    for (const auto* at = attachables_head_.get(); at != nullptr; at = at->next.get()) ++count;
    return count;
  }

 private:
  ear hear_;
};

}  // namespace troupe::test
