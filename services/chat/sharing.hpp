#pragma once

// What an actor bridge needs in order to offer the daemon's chats to another process.

#include <memory>

#include <troupe/chat.hpp>
#include <troupe/config.hpp>

#include "actors/caf/caf.hpp"

namespace troupe::services {

caf::strong_actor_ptr chat_manager_of(const chats& running);

/// See `chat_backend::offer_server`. `running` must have a manager of its own.
void offer_server(const chats& running, const std::string& project, server_config entry);

/// Returns chats that run in the daemon's manager, with the project and environment of `from`.
chats chats_at(const caf::strong_actor_ptr& manager, const host& user, const load_options& from);

}  // namespace troupe::services
