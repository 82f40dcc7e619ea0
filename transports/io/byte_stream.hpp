#pragma once

#include <sys/uio.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "transports/io/tls_client.hpp"
#include "transports/io/tls_server.hpp"
#include "transports/io/watched_fd.hpp"
#include "transports/os/sockets.hpp"

namespace troupe::transports {

/// Non-blocking reads and writes on a socket, plain or with TLS, or on a pair of pipes. The HTTP
/// client, the HTTP server, the stdio gateway and the daemon's socket all run on it. Use it only
/// on the reactor's thread.
class byte_stream {
 public:
  enum class state : std::uint8_t {
    done,
    blocked,  ///< Try again when the task that was given to `on_ready` runs.
    closed,   ///< The peer has closed the stream in an orderly way.
    failed,   ///< `fault` says why.
  };

  /// The outcome of one read or write.
  struct step {
    state outcome = state::done;
    std::size_t bytes = 0;
  };

  /// Without `output`, `input` is a socket for both directions. A descriptor that is no socket, or
  /// that will carry TLS, must be non-blocking. Throws `std::system_error` if it cannot be watched.
  byte_stream(reactor& io, unique_fd input, unique_fd output = {});

  /// Sets the tasks that run once after a blocked read and a blocked write. Either may run
  /// needlessly, and may destroy the stream.
  void on_ready(std::function<void()> read_task, std::function<void()> write_task);
  void on_ready(const std::function<void()>& task) { on_ready(task, task); }
  /// These schedule a task of `on_ready`, as if a read or a write had just been blocked.
  void await_input() { wait(reader_, watched_fd::event::readable); }
  void await_output() { wait(writer_, watched_fd::event::writable); }

  /// Makes this the server's side of TLS. Reading and writing then carry out the handshake.
  /// Throws `std::system_error` if memory has run out.
  void accept_tls(const server_certificate& certificate);
  /// Begins the client's side of the TLS handshake, or continues it.
  state connect_tls(const tls_client_context& trust, const std::string& host);

  step read(std::span<char> into);
  /// After `blocked`, the next call must offer the same bytes. With TLS, only the first of `parts`
  /// is written. Over a Unix socket, the descriptor `passed` goes with the first byte.
  step write(std::span<const iovec> parts, int passed = -1);
  step write(std::string_view bytes, int passed = -1);

  /// Tells the peer of a socket that nothing more will be written.
  void end_output();
  /// Closes the descriptors. No task runs after this.
  void close();

  /// Whether the peer has neither closed the connection nor sent anything.
  bool is_idle();
  /// Whether the peer closed the connection before it had received all that was written.
  last_write last_write_before_close() const;

  bool is_open() const { return static_cast<bool>(input_); }
  bool uses_tls() const { return tls_ != nullptr; }
  bool input_is_socket() const { return input_is_socket_; }
  watched_fd& output() { return output_ ? output_ : input_; }
  const std::string& fault() const { return fault_; }

 private:
  /// The task for one direction. With TLS, either direction may have to wait for either event.
  struct waiter {
    std::function<void()> task;
    /// Whether it waits for the stream to become readable, and to become writable.
    std::array<bool, 2> waiting{};
  };

  bool start_tls(ssl_ctx_st* context);
  state wait(waiter& who, watched_fd::event awaited);
  state fail(int number);
  state note_close();
  step after_system_call(long count, waiter& who, watched_fd::event awaited);
  step after_tls_call(int count, waiter& who);

  const bool input_is_socket_, output_is_socket_;
  watched_fd input_, output_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
  waiter reader_, writer_;
  bool closed_by_peer_ = false;
  bool broken_ = false;
  std::string fault_;
};

}  // namespace troupe::transports
