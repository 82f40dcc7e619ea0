// Typed handles to chats, for a host's own actors.

#include <troupe/caf.hpp>

#include <map>

#include <caf/send.hpp>
#include <caf/stateful_actor.hpp>
#include <caf/typed_event_based_actor.hpp>

#include "actors/caf/actor.hpp"
#include "actors/caf/default_handlers.hpp"

namespace troupe {
namespace {

/// Also hears how the prompt of that number has ended.
using chat_proxy = chat_actor::extend<caf::reacts_to<std::uint64_t, result<turn_result>>>;

/// The prompts that a chat actor has yet to answer. Its destruction answers the rest.
struct proxied_prompts {
  std::map<std::uint64_t, caf::response_promise> open;
  std::uint64_t last_number = 0;

  ~proxied_prompts() {
    for (auto& [number, response] : open)
      response.deliver(result<turn_result>{
          error{errc::cancelled, "cancelled: the chat's actor has ended", delivery::may_have_run}});
  }
};

chat_proxy::behavior_type proxy_chat(chat_proxy::stateful_pointer<proxied_prompts> self,
                                     const chat& served) {
  actors::silence_default_handlers(self);
  return {
      [self, served](chat_prompt& prompt) {
        const auto number = ++self->state.last_number;
        self->state.open.emplace(number, self->make_response_promise());
        // Weak, because a host's executor can hold a callback for longer than the system lives.
        const auto report = [address = self->address(), number](const result<turn_result>& ended) {
          if (const auto proxy = caf::actor_cast<chat_proxy>(address))
            caf::anon_send(proxy, number, ended);
        };
        served.send(std::move(prompt)).then([served, report](const result<std::uint64_t>& turn) {
          turn ? served.wait(*turn).then(report) : report(turn.error());
        });
        return caf::delegated<result<turn_result>>{};
      },
      [served](answer_request& order) { served.answer(order.request_id, std::move(order.answer)); },
      [served](cancel_turns) { served.cancel(); },
      [self](std::uint64_t number, result<turn_result>& ended) {
        self->state.open.extract(number).mapped().deliver(std::move(ended));
      },
  };
}

}  // namespace

chat_actor spawn_chat_actor(caf::actor_system& system, const chat& served) {
  const actors::caf_logger_guard on_return;
  return system.spawn([served](chat_proxy::stateful_pointer<proxied_prompts> self) {
    return proxy_chat(self, served);
  });
}

subscription send_events(const chat& source,
                         const caf::typed_actor<caf::reacts_to<chat_event>>& receiver,
                         watch_options options) {
  return source.watch([receiver](const chat_event& event) { caf::anon_send(receiver, event); },
                      std::move(options));
}

}  // namespace troupe
