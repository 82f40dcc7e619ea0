// A host inside somebody else's actor system, and typed handles for that system's own actors.

// First, because it declares a `cancel_call` that must not be taken for the public one.
#include "actors/runtime/messages.hpp"

#include <troupe/caf.hpp>

#include <map>

#include <caf/send.hpp>
#include <caf/stateful_actor.hpp>
#include <caf/typed_event_based_actor.hpp>

#include "actors/caf/actor.hpp"
#include "actors/caf/add_type.hpp"
#include "actors/caf/codec.hpp"
#include "actors/caf/default_handlers.hpp"
#include "actors/chat/interfaces.hpp"
#include "services/host/make_host.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe::services {

namespace {

/// Also hears that the call of that number has its outcome.
using scope_proxy = scope_actor::extend<caf::reacts_to<caf::ok_atom, std::uint64_t>>;

/// The calls that a scope actor has yet to answer. Its destruction answers the rest.
class unanswered_scope_calls {
 public:
  unanswered_scope_calls() = default;
  unanswered_scope_calls(const unanswered_scope_calls&) = delete;
  unanswered_scope_calls& operator=(const unanswered_scope_calls&) = delete;
  ~unanswered_scope_calls() {
    while (!open_.empty()) answer(open_.begin()->first);
  }

  std::uint64_t add(std::uint64_t id, pending<tool_result> outcome, caf::response_promise promise) {
    open_.emplace(++last_number_, open_call{id, std::move(outcome), std::move(promise)});
    return last_number_;
  }

  void cancel(const caf::strong_actor_ptr& sender, std::uint64_t id) const {
    for (const auto& [number, call] : open_)
      if (call.id == id && call.promise.source() == sender) call.outcome.cancel();
  }

  /// Cancels a call that has no outcome yet.
  void answer(std::uint64_t number) {
    auto found = open_.extract(number);
    if (!found) return;
    auto& call = found.mapped();
    call.outcome.cancel();
    call.promise.deliver(call.outcome.ready()
                             ? call.outcome.get()
                             : error{errc::cancelled, "cancelled: the scope's actor has ended",
                                     delivery::may_have_run});
  }

 private:
  struct open_call {
    std::uint64_t id;
    pending<tool_result> outcome;
    caf::response_promise promise;
  };

  std::map<std::uint64_t, open_call> open_;
  std::uint64_t last_number_ = 0;
};

scope_proxy::behavior_type proxy_scope(scope_proxy::stateful_pointer<unanswered_scope_calls> self,
                                       const scope& served) {
  actors::silence_default_handlers(self);
  self->set_down_handler([self](caf::down_msg&) { self->quit(); });
  if (const auto& behind = scope::impl::of(served).record->actor)
    self->monitor(behind);
  else
    self->quit();
  return {
      [self, served](call_tool& asked) {
        const auto outcome = served.call(tool_id{std::move(asked.server), std::move(asked.tool)},
                                         asked.arguments, {.timeout = asked.timeout});
        const auto number = self->state.add(asked.id, outcome, self->make_response_promise());
        // A promise may be kept only on its actor's thread. The address is weak, because a host's
        // executor can hold this callback for longer than the system lives.
        outcome.then([address = self->address(), number](const result<tool_result>&) {
          if (const auto proxy = caf::actor_cast<scope_proxy>(address))
            caf::anon_send(proxy, caf::ok_atom::value, number);
        });
        return caf::delegated<result<tool_result>>{};
      },
      [served](list_tools) { return tool_list{served.tools()}; },
      [self](cancel_call order) { self->state.cancel(self->current_sender(), order.id); },
      [self](caf::ok_atom, std::uint64_t number) { self->state.answer(number); },
  };
}

}  // namespace
}  // namespace troupe::services

namespace troupe {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TROUPE_DEFINE_PUBLIC_INSPECT(type)                     \
  caf::error inspect(caf::serializer& sink, type& value) {     \
    return actors::save(sink, value);                          \
  }                                                            \
  caf::error inspect(caf::deserializer& source, type& value) { \
    return actors::load(source, value);                        \
  }
TROUPE_DETAIL_MESSAGES(TROUPE_DEFINE_PUBLIC_INSPECT)

void add_message_types(caf::actor_system_config& system_config) {
  actors::add_message_types(system_config);
  actors::add_chat_message_types(system_config);
#define TROUPE_ADD_PUBLIC_TYPE(type) actors::add_type<type>(system_config, "troupe::caf::" #type);
  TROUPE_DETAIL_MESSAGES(TROUPE_ADD_PUBLIC_TYPE)
  TROUPE_ADD_PUBLIC_TYPE(list_tools)
  TROUPE_ADD_PUBLIC_TYPE(tools_changed)
  TROUPE_ADD_PUBLIC_TYPE(scope_actor)
  TROUPE_ADD_PUBLIC_TYPE(cancel_turns)
  TROUPE_ADD_PUBLIC_TYPE(chat_actor)
}
// NOLINTEND(bugprone-macro-parentheses)

host start_host(caf::actor_system& system, config configuration, host_options options) {
  return services::make_host({.system = &system}, std::move(configuration), std::move(options));
}

scope_actor spawn_scope_actor(caf::actor_system& system, const scope& served) {
  const actors::caf_logger_guard on_return;
  return system.spawn(
      [served](services::scope_proxy::stateful_pointer<services::unanswered_scope_calls> self) {
        return services::proxy_scope(self, served);
      });
}

template <class Event>
subscription send_events(const host& source, const listener<Event>& receiver) {
  const auto send = [receiver](const Event& happened = {}) { caf::anon_send(receiver, happened); };
  if constexpr (std::is_same_v<Event, server_info>) return source.on_status(send);
  if constexpr (std::is_same_v<Event, tools_changed>) return source.on_tools_changed(send);
  if constexpr (std::is_same_v<Event, notification>) return source.on_notification(send);
  if constexpr (std::is_same_v<Event, list_change>) return source.on_list_changed(send);
  if constexpr (std::is_same_v<Event, resource_update>) return source.on_resource_updated(send);
}

template subscription send_events<server_info>(const host&, const listener<server_info>&);
template subscription send_events<tools_changed>(const host&, const listener<tools_changed>&);
template subscription send_events<notification>(const host&, const listener<notification>&);
template subscription send_events<list_change>(const host&, const listener<list_change>&);
template subscription send_events<resource_update>(const host&, const listener<resource_update>&);

}  // namespace troupe
