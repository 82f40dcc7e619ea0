#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "transports/http/server/http_server.hpp"
#include "transports/http/server/request_reader.hpp"

namespace troupe::transports {

/// One client's connection to an `http_server`, which owns it. It serves one request at a time.
class http_connection final : public std::enable_shared_from_this<http_connection>,
                              private stream_listener {
 public:
  using position = std::list<std::shared_ptr<http_connection>>::iterator;

  http_connection(http_server& owner, unique_fd socket);

  void start(position place);
  bool busy() const { return writer_ || stream_->unsent() > 0; }
  void close();
  /// Closes without calling the server's handler or the response's `on_gone`.
  void abandon();

 private:
  friend class response_writer;

  enum class phase : std::uint8_t { reading, serving, closing, closed };

  void on_bytes(std::string_view bytes) override;
  void on_input_end() override { close(); }
  void on_flushed() override;
  void on_broken(const std::string& overrun) override;
  /// Zero means no deadline.
  void set_deadline(std::chrono::milliseconds limit);
  void on_deadline();

  void read(std::string_view bytes);
  std::optional<outbound_response> advance(std::string_view& bytes);
  void pace_reading();
  void dispatch();
  void refuse(outbound_response response);
  outbound_response reported(outbound_response refusal);

  void send_head(int status, const protocol::header_list& more, std::string_view fields);
  void send_response(outbound_response response);
  void begin_events();
  void send_chunk(std::string_view before, protocol::spliced_text data, std::string_view after);
  void end_response();
  std::shared_ptr<buffered_stream> release_stream(const protocol::header_list& upgrade);

  http_server& owner_;
  /// Declared before `stream_`, which takes the socket.
  const std::optional<uid_t> peer_user_;
  const bool from_own_user_;
  const std::string peer_;
  position place_;
  std::shared_ptr<buffered_stream> stream_;
  timer deadline_;
  phase phase_ = phase::reading;

  /// Bytes that the reader has not taken.
  std::string unread_;
  /// Whether a task has been posted that reads the next request from them.
  bool next_is_due_ = false;
  std::optional<request_reader> reader_;
  memory_account body_;
  bool head_checked_ = false;

  std::shared_ptr<response_writer> writer_;
  bool keeps_alive_ = false, takes_chunks_ = false, wants_body_ = true;
};

}  // namespace troupe::transports
