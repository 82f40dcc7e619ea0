#pragma once

#include "actors/runtime/messages.hpp"

namespace troupe::actors {

/// Whether a process that has fallen behind may miss this message. A server's events may be missed
/// unless they carry its flow credit, which has to return and already bounds them.
inline bool is_droppable(const caf::message& content) {
  const auto* batch = find_message<server_events>(content);
  return batch != nullptr && !batch->credit.server;
}

}  // namespace troupe::actors
