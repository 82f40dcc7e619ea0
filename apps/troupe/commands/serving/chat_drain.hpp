#pragma once

#include <troupe/chat.hpp>

namespace troupe::cli {

/// Waits for the turns that run here, for at most `limit` unless that is zero.
inline void drain_chats(const chats& running, milliseconds limit) {
  running.drain().wait_for(limit.count() > 0 ? limit : std::chrono::nanoseconds::max());
}

}  // namespace troupe::cli
