#pragma once

// Every message is a plain value that can cross to another process: see `message_types.hpp`.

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

}  // namespace troupe::actors

#include "actors/runtime/message_types.hpp"
