#include "actors/chat/interfaces.hpp"
#include "actors/runtime/support/add_type.hpp"
#include "actors/runtime/support/codec.hpp"

void troupe::actors::add_chat_message_types(caf::actor_system_config& system_config) {
  add_type<chat_order>(system_config, "troupe::chat_order");
  add_type<chat_reply>(system_config, "troupe::chat_reply");
}

namespace caf {

error inspect(serializer& sink, troupe::actors::chat_order& value) {
  return troupe::actors::save(sink, value);
}

error inspect(deserializer& source, troupe::actors::chat_order& value) {
  return troupe::actors::load(source, value);
}

error inspect(serializer& sink, troupe::actors::chat_reply& value) {
  return troupe::actors::save(sink, value);
}

error inspect(deserializer& source, troupe::actors::chat_reply& value) {
  return troupe::actors::load(source, value);
}

}  // namespace caf
