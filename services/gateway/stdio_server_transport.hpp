#pragma once

#include "protocol/gateway/batch_replies.hpp"
#include "protocol/wire/line_framer.hpp"
#include "services/gateway/backend.hpp"
#include "transports/io/buffered_stream.hpp"
#include "transports/io/read_throttle.hpp"

namespace troupe::serving {

/// A client that sends and reads a message a line, as on stdio.
class stdio_server_transport final : public std::enable_shared_from_this<stdio_server_transport>,
                                     public session_sink,
                                     private transports::stream_listener {
 public:
  /// Without `output`, `input` is a socket. Throws `std::system_error` if they cannot be watched.
  stdio_server_transport(gateway_context& context, transports::unique_fd input,
                         transports::unique_fd output);
  ~stdio_server_transport();

  /// `done` is called once, and may drop this object.
  void start(backend& served, client_setup setup, std::function<void(result<void>)> done);

  bool busy() const { return session_ && session_->busy(); }
  /// Cancels the calls, and ends when the client has been told.
  void close();
  /// Ends at once.
  void finish(result<void> outcome);

  void deliver(protocol::outgoing_message message) override;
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
  transports::read_throttle pace_;
  protocol::line_framer framer_;
  /// Empty between two reads. It is a member so that a read needs no allocation for it.
  std::vector<protocol::frame> frames_;
  protocol::batch_replies batches_;
  transports::memory_account unfinished_line_;
  transports::timer deadline_;
  std::shared_ptr<mcp_session> session_;
  std::function<void(result<void>)> done_;
  bool input_ended_ = false;
  bool closing_ = false;
  bool closed_ = false;
  std::size_t last_unsent_ = 0;
};

}  // namespace troupe::serving
