#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "transports/io/byte_stream.hpp"

namespace troupe::transports {

/// Carries the daemon's records, and descriptors with them, over a `byte_stream` on a Unix socket.
/// Unlike `buffered_stream` it writes at once, and goes on reading after a write has failed, so the
/// last words of either side arrive. Use it only on the reactor's thread.
class unix_socket_stream : public std::enable_shared_from_this<unix_socket_stream> {
 public:
  struct handlers {
    /// Gets all unread bytes, and returns how many of them it has used. It may close the stream.
    std::function<std::size_t(std::string_view)> on_bytes;
    /// The peer has left, or a limit was exceeded. Never called from inside `write` or `close`.
    std::function<void()> on_end;
  };

  /// `max_bytes` limits the unread bytes, and also the unwritten ones. Gives null if `socket`
  /// cannot be watched.
  static std::shared_ptr<unix_socket_stream> open(reactor& io, unique_fd socket,
                                                  std::size_t max_bytes, handlers with);
  unix_socket_stream(reactor& io, unique_fd socket, std::size_t max_bytes, handlers with);

  /// The descriptor `passed`, if there is one, goes with the first byte.
  void write(std::string bytes, unique_fd passed = {});
  std::size_t unwritten() const { return unwritten_; }

  /// Drops the unwritten bytes. No handler is called after this.
  void close();
  /// Like `close`, but `on_bytes` first gets what has already arrived. A handler must not call it.
  void close_after_reading();

 private:
  struct piece {
    std::string bytes;
    std::size_t sent = 0;
    unique_fd passed;
  };

  void on_readable();
  bool receive();
  void flush();
  void give_up();

  byte_stream socket_;
  const std::size_t max_bytes_;
  std::shared_ptr<const handlers> handlers_;
  std::string unread_;
  std::deque<piece> outgoing_;
  std::size_t unwritten_ = 0;
};

}  // namespace troupe::transports
