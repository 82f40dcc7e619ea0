#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace troupe::protocol {

/// Sends and receives several streams of messages over one connection, in acknowledged chunks, so
/// that little is ever queued in front of a heartbeat. The messages of one stream keep their order.
/// Streams take turns, so a large message delays only its own stream.
class chunk_multiplexer {
 public:
  using stream_id = std::int64_t;

  static constexpr std::size_t chunk_bytes = std::size_t{64} << 10;
  /// How many bytes may be sent without an acknowledgement.
  static constexpr std::size_t window_bytes = std::size_t{256} << 10;

  void push(stream_id stream, std::vector<char> message);

  /// Returns an empty string if there is nothing to send, or no room in the window.
  std::string next_chunk();

  /// Takes a chunk from the other end and delivers each message that it completes. False if it is
  /// malformed.
  bool feed(std::string_view chunk, const std::function<void(std::string_view)>& deliver);

  /// The bytes that wait to be sent.
  std::size_t backlog() const { return backlog_; }
  std::size_t backlog(stream_id stream) const;

  /// Makes the other end acknowledge every chunk from now on, so that `is_delivered` can become
  /// true.
  void request_acks() { is_ack_request_due_ = true; }
  bool is_delivered() const { return backlog_ == 0 && unacknowledged_ == 0; }

 private:
  struct queue {
    std::deque<std::vector<char>> messages;
    /// How many bytes of the first message have been sent.
    std::size_t sent = 0;
    std::size_t bytes = 0;
  };

  void add_frame(std::string& chunk, std::size_t limit);

  std::map<stream_id, queue> outgoing_;
  std::deque<stream_id> turns_;
  std::size_t backlog_ = 0;
  std::size_t unacknowledged_ = 0;
  bool is_ack_request_due_ = false;

  std::map<stream_id, std::string> unfinished_;
  std::size_t bytes_to_ack_ = 0;
  bool acks_at_once_ = false;
};

}  // namespace troupe::protocol
