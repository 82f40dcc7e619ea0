#pragma once

// Every message is a plain value. `serialize.cpp` lists those that can go to another process.

#include <span>

#include "actors/caf/any_message.hpp"
#include "actors/runtime/messages/calls.hpp"
#include "actors/runtime/messages/catalog.hpp"
#include "actors/runtime/messages/connections.hpp"
#include "actors/runtime/messages/credentials.hpp"
#include "actors/runtime/messages/events.hpp"
#include "actors/runtime/messages/supervision.hpp"
#include "actors/runtime/messages/workspace.hpp"

namespace troupe::actors {

/// Answer what is pending, and quit.
struct stop {};
struct shut_down {};

/// Lets a system exchange the runtime's messages with other processes.
void add_message_types(caf::actor_system_config& system_config);
std::span<const struct message_codec> runtime_codecs();

}  // namespace troupe::actors
