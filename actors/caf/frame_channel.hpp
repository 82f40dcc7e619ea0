#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "transports/threads/closable_executor.hpp"

namespace troupe::actors {

/// Carries an `remote_actor_bridge`'s frames, which are strings of bytes, to another process. The
/// frames of one stream keep their order; those of different streams may overtake each other.
///
/// `start` may be called on any thread. Everything else runs on the bridge's executor.
class frame_channel {
 public:
  using stream_id = std::int64_t;

  /// A channel ends when this many bytes wait to be sent.
  static constexpr std::size_t max_backlog = std::size_t{1} << 30;

  struct handlers {
    /// Runs a task on the bridge's executor, or drops it once the bridge is closed.
    transports::serial_executor post;
    /// Must be called on that executor.
    std::function<void(std::string_view)> on_frame;
    /// May be called on any thread, and more than once.
    std::function<void()> on_end;
  };

  virtual ~frame_channel() = default;

  /// The channel must be ready for `send` in every task that is posted after this call.
  virtual void start(handlers notify) = 0;
  virtual void send(stream_id stream, std::vector<char> frame) = 0;
  /// The bytes that a new frame of this stream would wait behind.
  virtual std::size_t backlog(stream_id stream) const = 0;
  /// Sends what can go at once, ends the connection and drops the handlers. Later frames are lost.
  virtual void close() = 0;
};

}  // namespace troupe::actors
