#include "actors/caf/any_message.hpp"

#include <caf/abstract_actor.hpp>
#include <caf/mailbox_element.hpp>
#include <caf/make_message.hpp>

namespace troupe::actors {
namespace {

const any_message no_message;

}  // namespace

caf::message wrap(any_message message) {
  return caf::make_message(std::move(message));
}

const any_message& unwrap(const caf::type_erased_tuple& content) {
  return content.match_elements<any_message>() ? content.get_as<any_message>(0) : no_message;
}

const any_message& unwrap(const caf::message& content) {
  return content.empty() ? no_message : unwrap(content.content());
}

void enqueue(caf::abstract_actor* receiver, caf::strong_actor_ptr sender, caf::message_id id,
             any_message message, caf::execution_unit* context) {
  if (receiver == nullptr) return;
  receiver->enqueue(caf::make_mailbox_element(std::move(sender), id, {}, std::move(message)),
                    context);
}

}  // namespace troupe::actors
