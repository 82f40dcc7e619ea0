#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/text/spliced_text.hpp"
#include "transports/io/timer.hpp"
#include "transports/io/tls_server.hpp"
#include "transports/io/unsent_budget.hpp"
#include "transports/io/watched_fd.hpp"

struct ssl_st;

namespace troupe::transports {

/// Never called from inside a call to the stream.
class stream_listener {
 public:
  virtual void on_bytes(std::string_view bytes) = 0;
  virtual void on_input_end() = 0;
  /// All that was sent has left.
  virtual void on_flushed() = 0;
  /// The stream has closed. `overrun` says which limit its peer went over by not reading what it
  /// was sent, and is empty if the peer is gone.
  virtual void on_broken(const std::string& overrun) = 0;

 protected:
  ~stream_listener() = default;
};

/// What a peer may leave unread.
struct stream_limits {
  std::size_t unsent_bytes = 0;
  /// Zero means for ever.
  std::chrono::milliseconds stall{0};
  std::shared_ptr<unsent_budget> budget;
};

/// Both directions to one client, plain or over TLS. Use it only on the reactor's thread.
class buffered_stream : public std::enable_shared_from_this<buffered_stream> {
 public:
  /// Neither descriptor may block; see `borrow_descriptor`. Without `output`, `input` is a socket
  /// for both. Throws `std::system_error` if they cannot be watched.
  buffered_stream(reactor& io, unique_fd input, unique_fd output, const stream_limits& bounds,
                  const server_certificate& certificate = nullptr);

  static constexpr std::size_t full_read = std::size_t{64} << 10;

  /// `listener` must last until `close`.
  void start(stream_listener& listener);
  void pause_reading() { paused_ = true; }
  void resume_reading();
  /// Below `full_read`, the reactor also finishes its work between two reads.
  void read_at_most(std::size_t bytes) { read_size_ = bytes; }

  /// What is sent in one turn of the reactor leaves together.
  void send(protocol::spliced_text bytes);
  std::size_t unsent() const { return queued_ - offset_; }

  /// Once the input has ended, reports through `on_broken` if nobody reads the output either.
  void watch_reader();

  /// Tells the peer that nothing more will come. Requires a socket, with nothing unsent.
  void end_output();
  void close();

 private:
  /// The outcome of one read or write.
  struct transfer {
    std::size_t bytes = 0;
    /// With no bytes: what to wait for, or `broken` at the end.
    watched_fd::event awaited = watched_fd::event::broken;
  };

  /// Holds one of the two.
  struct piece {
    std::string own;
    json_text shared;

    std::string_view text() const { return shared.empty() ? std::string_view{own} : shared.text(); }
  };

  void enqueue(std::string bytes);
  watched_fd& output() { return output_ ? output_ : input_; }
  transfer tls_outcome(int code) const;
  transfer read_some(char* buffer, std::size_t size);
  transfer write_some();
  void later(void (buffered_stream::*step)());
  void read();
  void write();
  void close_and_notify(const std::string& overrun = {});
  void on_stalled();
  void on_queue_full();
  void on_budget_full();

  reactor& io_;
  watched_fd input_, output_;
  bool input_is_socket_, output_is_socket_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
  stream_listener* listener_ = nullptr;
  bool paused_ = false;
  bool reading_ = false;
  std::size_t read_size_ = full_read;

  const std::size_t max_unsent_;
  const std::chrono::milliseconds stall_limit_;
  timer stall_;
  const std::shared_ptr<unsent_budget> budget_;
  /// From `start` until `close`.
  std::optional<unsent_account> account_;
  std::deque<piece> queue_;
  std::size_t queued_ = 0;
  /// How much of the first piece has left.
  std::size_t offset_ = 0;
  bool writing_ = false;
  bool overrun_ = false;
};

}  // namespace troupe::transports
