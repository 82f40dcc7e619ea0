#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/text/spliced_text.hpp"
#include "transports/io/byte_stream.hpp"
#include "transports/io/timer.hpp"
#include "transports/io/unsent_budget.hpp"

namespace troupe::transports {

/// Receives the events of a `buffered_stream`, never from inside a call to that stream.
class stream_listener {
 public:
  virtual void on_bytes(std::string_view bytes) = 0;
  virtual void on_input_end() = 0;
  /// Everything that was passed to `send` has been written.
  virtual void on_flushed() = 0;
  /// The stream has closed. `overrun` says which limit its peer went over by not reading what it
  /// was sent, and is empty if the peer is gone.
  virtual void on_broken(const std::string& overrun) = 0;

 protected:
  ~stream_listener() = default;
};

/// How many bytes a client may leave unread, and for how long, before it is dropped.
struct stream_limits {
  std::size_t unsent_bytes = 0;
  /// How long the client may read nothing at all. Zero means no limit.
  std::chrono::milliseconds stall{0};
  std::shared_ptr<unsent_budget> budget;
};

/// A `byte_stream` to one client, which passes what arrives to a listener and queues what is sent,
/// within `stream_limits`. Use it only on the reactor's thread.
class buffered_stream : public std::enable_shared_from_this<buffered_stream> {
 public:
  /// Neither descriptor may block; see `borrow_descriptor`. Without `output`, `input` is a socket
  /// for both. Throws `std::system_error` if they cannot be watched.
  buffered_stream(reactor& io, unique_fd input, unique_fd output, const stream_limits& bounds,
                  const server_certificate& certificate = nullptr);

  static constexpr std::size_t full_read = std::size_t{64} << 10;

  /// `listener` must last until `close`.
  void start(stream_listener& listener);
  /// Gives the later events of a stream that has been started to another listener.
  void hand_over(stream_listener& listener) { listener_ = &listener; }
  void pause_reading() { paused_ = true; }
  void resume_reading();
  /// Below `full_read`, the reactor also finishes its work between two reads.
  void read_at_most(std::size_t bytes) { read_size_ = bytes; }

  /// Queues bytes. All that is queued in one turn of the reactor is written together.
  void send(protocol::spliced_text bytes);
  std::size_t unsent() const { return queued_ - offset_; }

  /// Once the input has ended, reports through `on_broken` if nobody reads the output either.
  void watch_reader();

  /// Tells the peer that nothing more will come. Requires a socket, with nothing unsent.
  void end_output() { stream_.end_output(); }
  void close();

 private:
  /// A run of unsent bytes, which are either in `own` or in `shared`.
  struct piece {
    std::string own;
    json_text shared;

    std::string_view text() const { return shared.empty() ? std::string_view{own} : shared.text(); }
  };

  void enqueue(std::string bytes);
  byte_stream::step write_some();
  void await_bulk_turn();
  void later(void (buffered_stream::*step)());
  void read();
  void write();
  void close_and_notify(const std::string& overrun = {});
  void on_stalled();
  void on_queue_full();
  void on_budget_full();

  reactor& io_;
  byte_stream stream_;
  stream_listener* listener_ = nullptr;
  bool paused_ = false;
  bool reading_ = false;
  std::size_t read_size_ = full_read;

  const std::size_t max_unsent_;
  const std::chrono::milliseconds stall_limit_;
  timer stall_;
  const std::shared_ptr<unsent_budget> budget_;
  /// Set from `start` until `close`.
  std::optional<unsent_bytes_quota> account_;
  std::deque<piece> queue_;
  std::size_t queued_ = 0;
  /// How much of the first piece has been written.
  std::size_t offset_ = 0;
  bool writing_ = false;
  bool awaits_bulk_turn_ = false;
  /// How much of a long shared piece the next write may take.
  std::size_t bulk_allowance_ = 0;
  bool overrun_ = false;
};

}  // namespace troupe::transports
