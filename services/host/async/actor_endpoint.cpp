#include "services/host/async/actor_endpoint.hpp"

#include <caf/actor_system.hpp>
#include <caf/make_actor.hpp>

namespace troupe::services {

std::pair<actors::host_actor, actor_endpoint*> actor_endpoint::open(caf::actor_system& system,
                                                                    receiver on_message) {
  caf::actor_config setup;
  const auto made = caf::make_actor<actor_endpoint, caf::strong_actor_ptr>(
      system.next_actor_id(), system.node(), &system, setup, std::move(on_message));
  return {caf::actor_cast<actors::host_actor>(made), static_cast<actor_endpoint*>(made->get())};
}

bool actor_endpoint::await(std::uint64_t ticket, bool reachable, reply_handler handler) {
  std::unique_lock lock{awaited_mutex_};
  if (reachable && !closed_) return awaited_.emplace(ticket, std::move(handler)).second;
  lock.unlock();
  handler(nullptr);
  return false;
}

void actor_endpoint::enqueue(caf::mailbox_element_ptr mail, caf::execution_unit* /*context*/) {
  if (!mail->mid.is_response()) return on_message_(mail->content());
  std::unique_lock lock{awaited_mutex_};
  const auto waiting = awaited_.extract(mail->mid.request_id().integer_value());
  lock.unlock();
  if (waiting) waiting.mapped()(&mail->content());
}

void actor_endpoint::close() {
  std::unique_lock lock{awaited_mutex_};
  closed_ = true;
  const auto unanswered = std::exchange(awaited_, {});
  lock.unlock();
  for (const auto& [ticket, handler] : unanswered) handler(nullptr);
  cleanup({}, nullptr);
}

}  // namespace troupe::services
