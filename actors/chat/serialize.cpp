// The chat messages that go to another process: the daemon, or a member of a cluster.

#include "actors/caf/remote_messages.hpp"
#include "actors/chat/interfaces.hpp"

void troupe::actors::add_chat_message_types(caf::actor_system_config& system_config) {
  add_remote_messages(system_config, message_group::chat,
                      codecs_of<chat_command, answer<chat_value>, withdraw_command>);
}
