#pragma once

#include "protocol/json/view.hpp"
#include "services/testing/fake_server_impl.hpp"
#include "transports/connection.hpp"
#include "transports/threads/thread_pool.hpp"

namespace troupe::services {

/// One launch of a fake server: an in-process instance behind a pipe at which the faults happen.
class fake_process : public std::enable_shared_from_this<fake_process> {
 public:
  /// Gives the host's end of a new process. The handlers run on `pool`.
  static std::unique_ptr<transports::connection> launch(
      const std::shared_ptr<fake_server_state>& server, transports::thread_pool& pool,
      transports::connection_handlers handlers, const limits& bounds);

  explicit fake_process(std::shared_ptr<fake_server_state> server) : server_(std::move(server)) {}

  // Each needs the server's lock, and has its effects once the loop runs.
  /// Reads what the host has sent, unless the server is stalled.
  void schedule_read();
  void exit();

 private:
  class host_end;

  struct message {
    std::string text;
    protocol::request_id id = 0;
  };

  /// Runs `step` under the server's lock, unless the host has dropped the connection by then.
  void later(milliseconds delay, std::function<void()> step);
  void read(const message& next);
  void read_call(const message& call, protocol::json_view params);
  void refuse_method(protocol::json_view id);

  const std::shared_ptr<fake_server_state> server_;
  transports::connection_handlers to_host_;
  /// Null once the process has exited.
  std::unique_ptr<transports::connection> instance_;
  std::deque<message> unread_;
  bool read_is_due_ = false;
  protocol::request_id highest_id_ = 0;
  /// Where each call is in the server's `calls`.
  std::map<protocol::request_id, std::size_t> call_positions_;
};

}  // namespace troupe::services
