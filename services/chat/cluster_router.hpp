#pragma once

#include "actors/chat/interfaces.hpp"

namespace troupe::services {

class runtime;

// clang-format off

/// Stands for the chat managers of a whole cluster, and sends each command to the member that has
/// its chat. A chat stays in the store of the member where it began. A router has only one client.
using chat_router_actor = caf::typed_actor<
    actors::answers<actors::chat_command, actors::chat_value>,
    actors::takes<actors::withdraw_command>,
    actors::takes<actors::close_chat>>;

// clang-format on

/// `member` must be in a cluster. This also offers its own manager to the other members.
chat_router_actor spawn_chat_router(runtime& member, const actors::chat_manager_actor& own);

}  // namespace troupe::services
