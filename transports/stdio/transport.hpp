#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "transports/connection.hpp"
#include "transports/io/read_throttle.hpp"
#include "transports/io/timer.hpp"
#include "transports/os/pipes.hpp"
#include "transports/process/keeper_process.hpp"
#include "transports/stdio/frame_reader.hpp"
#include "transports/stdio/write_queue.hpp"

namespace troupe::transports {

/// Moves bytes through one server's three pipes, and decides when the connection has ended. Lives
/// on the reactor's thread, unless noted, and keeps itself alive until the processes are gone.
class stdio_client_transport : public std::enable_shared_from_this<stdio_client_transport> {
 public:
  /// May be called on any thread. `on_gone` is called once nothing is left of the server.
  stdio_client_transport(reactor& io, const settings& rules, std::shared_ptr<memory_budget> budget,
                         protocol::line_reader read, connection_handlers handlers,
                         std::function<void()> on_gone);

  void start(const std::string& keeper, const protocol::launch& target);

  /// As in `connection`. These never call a handler.
  void send(std::string message, protocol::request_id id);
  void withdraw(protocol::request_id id);
  void acknowledge(std::size_t cost);

  /// Thread-safe.
  std::string diagnostics() const;
  int process_id() const { return process_id_; }

  /// Thread-safe. Silences the handlers and stops the server.
  void abandon();

 private:
  enum class phase : std::uint8_t {
    open,
    closing,  ///< A pipe has closed; nothing more is written, and an exit status may follow.
    ended,    ///< Output is discarded, so that a stopping server neither blocks nor gets SIGPIPE.
  };

  void flush();
  bool queue_overflows() const;
  void await_output();
  void await_errors();
  /// Each reads once and returns the number of bytes.
  std::size_t read_output();
  std::size_t read_errors();
  void deliver(frame_reader::batch batch);
  void pipe_closed(const char* cause);
  void await_exit_status(const char* cause, int rounds);
  void end(connection_end how);
  void stop_server();
  void release();

  reactor& io_;
  const milliseconds grace_;
  const limits limits_;
  connection_handlers handlers_;
  std::function<void()> on_gone_;
  std::atomic<bool> abandoned_{false};

  phase phase_ = phase::open;
  std::weak_ptr<keeper_process> process_;
  std::atomic<int> process_id_{0};
  std::optional<timer> exit_wait_;

  watched_fd input_;
  write_queue write_queue_;
  protocol::request_id highest_id_ = 0;
  bool flush_posted_ = false;
  bool awaiting_writable_ = false;

  watched_fd output_;
  std::optional<frame_reader> reader_;
  read_throttle throttle_;
  pipe_resizer resizer_;
  bool awaiting_output_ = false;

  watched_fd errors_;
  mutable std::mutex tail_mutex_;
  std::string tail_;
};

}  // namespace troupe::transports
