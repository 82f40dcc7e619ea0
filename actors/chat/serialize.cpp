#include "actors/caf/add_type.hpp"
#include "actors/caf/codec.hpp"
#include "actors/chat/interfaces.hpp"

void troupe::actors::add_chat_message_types(caf::actor_system_config& system_config) {
  add_type<chat_order>(system_config, "troupe::chat_order");
  add_type<chat_reply>(system_config, "troupe::chat_reply");
}

namespace caf {

TROUPE_DEFINE_INSPECT(chat_order)
TROUPE_DEFINE_INSPECT(chat_reply)

}  // namespace caf
