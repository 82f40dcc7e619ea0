#pragma once

#include <caf/message.hpp>

#include "actors/runtime/messages.hpp"

namespace troupe::actors {

/// Whether a process that has fallen behind may miss this message. A server's events may be missed
/// unless they carry its flow credit, which has to return and already bounds them.
inline bool is_droppable(const caf::message& content) {
  return content.match_elements<server_events>() && !content.get_as<server_events>(0).credit.server;
}

}  // namespace troupe::actors
