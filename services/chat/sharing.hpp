#pragma once

// What a link to another process needs of chats.

#include <memory>

#include <troupe/chat.hpp>
#include <troupe/config.hpp>

#include "actors/caf/caf.hpp"

namespace troupe::services {

caf::strong_actor_ptr chat_manager_of(const chats& running);

/// Chats that run at the daemon's desk, in the project and environment given.
chats chats_at(const caf::strong_actor_ptr& manager, const host& user, const load_options& from);

}  // namespace troupe::services
