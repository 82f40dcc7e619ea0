#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "transports/http/server/http_server.hpp"

struct wslay_event_context;

namespace troupe::transports {

/// The server's side of one WebSocket, which wslay frames. It pings a silent peer, and drops one
/// that does not answer. Use it only on the reactor's thread.
class websocket final : public std::enable_shared_from_this<websocket>, private stream_listener {
 public:
  /// Neither is called from inside a call to the socket, or after `close`.
  struct handlers {
    std::function<void(std::string message)> on_message;
    std::function<void()> on_closed;
  };

  /// Completes the handshake. If `request` is none, it is refused and the result is null.
  static std::shared_ptr<websocket> accept(reactor& io, const inbound_request& request,
                                           response_writer& response);

  websocket(reactor& io, std::shared_ptr<buffered_stream> stream);
  ~websocket();

  /// Call this before returning to the reactor.
  void start(handlers notify) { notify_ = std::move(notify); }
  /// A larger message closes the socket.
  void limit_messages(std::size_t bytes);

  /// `text` must be UTF-8.
  void send_text(std::string_view text);
  void send_binary(std::string_view bytes);

  /// Sends a close frame after what is queued. The socket keeps itself alive until that is written.
  void close(std::uint16_t status);

 private:
  void on_bytes(std::string_view bytes) override;
  void on_input_end() override { drop(); }
  void on_flushed() override;
  void on_broken(const std::string& /*overrun*/) override { drop(); }

  void send(std::uint8_t opcode, std::string_view payload);
  void await_silence();
  void end_after_flush();
  void drop();

  const std::shared_ptr<buffered_stream> stream_;
  timer deadline_;
  wslay_event_context* frames_ = nullptr;
  handlers notify_;
  /// What wslay has yet to read, and the messages that it has made of the rest.
  std::string_view input_;
  std::vector<std::string> received_;
  bool is_closing_ = false;
};

}  // namespace troupe::transports
