#pragma once

#include "protocol/gateway/batch_response_collector.hpp"
#include "protocol/wire/line_framer.hpp"
#include "services/gateway/mcp_session.hpp"
#include "transports/io/buffered_stream.hpp"
#include "transports/io/read_throttle.hpp"

namespace troupe::serving {

/// MCP's stdio transport for one client: one message a line, on two pipes or one socket.
class stdio_server_transport final : public std::enable_shared_from_this<stdio_server_transport>,
                                     public server_transport,
                                     private transports::stream_listener {
 public:
  /// Without `output`, `input` is a socket. Throws `std::system_error` if they cannot be watched.
  stdio_server_transport(gateway_context& context, transports::unique_fd input,
                         transports::unique_fd output);
  ~stdio_server_transport();

  /// `done` is called once, and may drop this object.
  void start(session_factory& factory, client_setup setup, std::function<void(result<void>)> done);

  bool busy() const { return session_ && session_->busy(); }
  /// Cancels the calls, and ends once their errors have been written.
  void close();
  /// Ends at once.
  void finish(result<void> outcome);

  void deliver(protocol::outgoing_message&& message) override;
  bool congested() const override { return stream_->unsent() > congestion_bytes; }
  void on_closed() override;

 private:
  void on_bytes(std::string_view bytes) override;
  void on_input_end() override;
  void on_flushed() override;
  void on_broken(const std::string& overrun) override;

  void pass_on_frames();
  void close_if_answered();
  void on_deadline();

  gateway_context& context_;
  std::shared_ptr<transports::buffered_stream> stream_;
  transports::read_throttle throttle_;
  protocol::line_framer framer_;
  /// Empty between two reads. It is a member so that a read needs no allocation for it.
  std::vector<protocol::frame> frames_;
  protocol::batch_response_collector batch_responses_;
  transports::memory_account unfinished_line_;
  transports::timer deadline_;
  std::shared_ptr<mcp_session> session_;
  std::function<void(result<void>)> done_;
  bool input_ended_ = false;
  /// Whether the session has been told to close, and whether it has done so.
  bool closing_ = false;
  bool closed_ = false;
  /// The bytes that were unsent at the last deadline. A client that still reads gets more time.
  std::size_t last_unsent_ = 0;
};

}  // namespace troupe::serving
