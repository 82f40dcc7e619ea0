#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "transports/io/watched_fd.hpp"

namespace troupe::transports {

/// Bytes both ways on a local socket. For the reactor's thread only.
class stream : public std::enable_shared_from_this<stream> {
 public:
  struct handlers {
    /// Gets all that is unread, and returns how much of it was used. May close the stream.
    std::function<std::size_t(std::string_view)> on_bytes;
    /// The peer has left or a bound was passed. Never called from within `write` or `close`.
    std::function<void()> on_end;
  };

  /// `max_bytes` bounds what is unread, and what is unwritten. Null if `socket` cannot be watched.
  static std::shared_ptr<stream> open(reactor& io, unique_fd socket, std::size_t max_bytes,
                                      handlers with);

  /// `passed`, if there is one, goes with the first byte.
  void write(std::string bytes, unique_fd passed = {});
  std::size_t unwritten() const { return unwritten_; }

  /// Drops what is unwritten. No handler is called after this.
  void close();
  /// Like `close`, but `on_bytes` first gets what has already arrived. Not for a handler to call.
  void close_after_reading();

 private:
  struct piece {
    std::string bytes;
    std::size_t sent = 0;
    unique_fd passed;
  };

  void await_bytes();
  void read_some();
  bool receive();
  void flush();
  void give_up();

  watched_fd socket_;
  std::size_t max_bytes_ = 0;
  std::shared_ptr<const handlers> handlers_;
  std::string unread_;
  std::deque<piece> outgoing_;
  std::size_t unwritten_ = 0;
};

}  // namespace troupe::transports
