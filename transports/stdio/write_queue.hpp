#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "protocol/wire/rpc.hpp"

namespace troupe::transports {

/// Queues the messages for a server's input pipe, and can prove which requests the server never
/// read.
class write_queue {
 public:
  enum class outcome : std::uint8_t { emptied, pipe_full, pipe_broken };

  void push(std::string message, protocol::request_id id);

  /// Drops a request if none of it has been written.
  void withdraw(protocol::request_id id);

  /// Writes what fits into the non-blocking `pipe`, a line for each message.
  outcome write_to(int pipe);

  /// The size of what has not been written.
  std::size_t bytes() const { return bytes_; }

  /// The requests whose text no reader can ever get in full, given that nothing more is written
  /// to `pipe`.
  std::vector<protocol::request_id> unsent(int pipe) const;

 private:
  struct message {
    std::string text;
    protocol::request_id id;
    /// If so, it only keeps the positions of the others. The first message never is.
    bool is_withdrawn = false;
  };

  /// A request that has been written, at least in part, and may still be in the pipe.
  struct written_request {
    protocol::request_id id;
    /// The position in the stream after its JSON text. A reader may act on that without the line
    /// break.
    std::uint64_t end;
  };

  void advance(std::size_t written);
  void pop_front();

  std::deque<message> queue_;
  /// How many messages have left the queue.
  std::uint64_t popped_ = 0;
  /// By id, how many messages came before each request, for the first `indexed_` messages. Only
  /// `withdraw` extends it, so that other requests do not pay for it.
  std::map<protocol::request_id, std::uint64_t> numbers_;
  std::uint64_t indexed_ = 0;
  std::size_t bytes_ = 0;
  /// How much of the first message has been written.
  std::size_t offset_ = 0;
  std::uint64_t position_ = 0;
  std::deque<written_request> written_;
};

}  // namespace troupe::transports
