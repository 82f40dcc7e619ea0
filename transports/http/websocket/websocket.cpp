#include "transports/http/websocket/websocket.hpp"

#include <wslay/wslay.h>

#include <new>

#include "protocol/text/ascii.hpp"
#include "protocol/text/base64.hpp"
#include "protocol/text/digest.hpp"

namespace troupe::transports {
namespace {

using namespace std::chrono_literals;

/// Shorter than proxies wait on a silent connection.
constexpr auto ping_interval = 25s;
constexpr auto pong_timeout = 35s;
constexpr auto close_timeout = 2s;

/// See RFC 6455, section 4.2.2.
std::string accept_value_for(const std::string& key) {
  const auto digest = protocol::sha1(key, "258EAFA5-E914-47DA-95CA-C5AB0DC85B11");
  return protocol::base64(std::string{digest.begin(), digest.end()});
}

}  // namespace

std::shared_ptr<websocket> websocket::accept(reactor& io, const inbound_request& request,
                                             response_writer& response) {
  const auto header = [&](std::string_view name) {
    return protocol::header_value(request.headers, name);
  };
  const auto key = header("Sec-WebSocket-Key");
  if (!protocol::equals_ignoring_case(header("Upgrade"), "websocket") ||
      header("Sec-WebSocket-Version") != "13" || key.empty()) {
    auto refusal = plain_response(426, "this path takes a WebSocket");
    refusal.headers = {{"Upgrade", "websocket"}, {"Sec-WebSocket-Version", "13"}};
    response.respond(std::move(refusal));
    return nullptr;
  }
  return std::make_shared<websocket>(
      io, response.switch_protocols({{"Upgrade", "websocket"},
                                     {"Connection", "Upgrade"},
                                     {"Sec-WebSocket-Accept", accept_value_for(key)}}));
}

websocket::websocket(reactor& io, std::shared_ptr<buffered_stream> stream)
    : stream_(std::move(stream)), deadline_(io) {
  const wslay_event_callbacks callbacks{
      .recv_callback = [](wslay_event_context* frames, std::uint8_t* into, std::size_t room, int,
                          void* self) -> ssize_t {
        auto& input = static_cast<websocket*>(self)->input_;
        if (input.empty()) return wslay_event_set_error(frames, WSLAY_ERR_WOULDBLOCK), -1;
        const auto count = input.copy(reinterpret_cast<char*>(into), room);
        input.remove_prefix(count);
        return static_cast<ssize_t>(count);
      },
      .send_callback = [](wslay_event_context*, const std::uint8_t* bytes, std::size_t size, int,
                          void* self) -> ssize_t {
        static_cast<websocket*>(self)->stream_->send(
            std::string{reinterpret_cast<const char*>(bytes), size});
        return static_cast<ssize_t>(size);
      },
      .on_msg_recv_callback =
          [](wslay_event_context*, const wslay_event_on_msg_recv_arg* message, void* self) {
            if (!wslay_is_ctrl_frame(message->opcode) && message->msg_length > 0)
              static_cast<websocket*>(self)->received_.emplace_back(
                  reinterpret_cast<const char*>(message->msg), message->msg_length);
          }};
  if (wslay_event_context_server_init(&frames_, &callbacks, this) != 0) throw std::bad_alloc{};
  stream_->hand_over(*this);
  await_silence();
}

websocket::~websocket() {
  stream_->close();
  wslay_event_context_free(frames_);
}

void websocket::limit_messages(std::size_t bytes) {
  wslay_event_config_set_max_recv_msg_length(frames_, bytes);
}

void websocket::send_text(std::string_view text) {
  send(WSLAY_TEXT_FRAME, text);
}

void websocket::send_binary(std::string_view bytes) {
  send(WSLAY_BINARY_FRAME, bytes);
}

void websocket::send(std::uint8_t opcode, std::string_view payload) {
  const wslay_event_msg message{opcode, reinterpret_cast<const std::uint8_t*>(payload.data()),
                                payload.size()};
  if (wslay_event_queue_msg(frames_, &message) == 0) wslay_event_send(frames_);
}

void websocket::on_bytes(std::string_view bytes) {
  if (is_closing_) return;
  const auto self = shared_from_this();
  await_silence();
  input_ = bytes;
  const bool is_readable = wslay_event_recv(frames_) == 0 && wslay_event_want_read(frames_) != 0;
  input_ = {};
  // This writes the answers to pings and to a close frame.
  wslay_event_send(frames_);
  for (auto& message : std::exchange(received_, {}))
    if (!is_closing_) notify_.on_message(std::move(message));
  if (is_readable || is_closing_) return;
  end_after_flush();
  notify_.on_closed();
}

void websocket::await_silence() {
  deadline_.set_in(ping_interval, [this] {
    send(WSLAY_PING, "");
    deadline_.set_in(pong_timeout, [this] { drop(); });
  });
}

void websocket::close(std::uint16_t status) {
  if (is_closing_) return;
  wslay_event_queue_close(frames_, status, nullptr, 0);
  wslay_event_send(frames_);
  end_after_flush();
}

/// Closing with input unread would reset the connection, and could take the close frame with it.
void websocket::end_after_flush() {
  is_closing_ = true;
  deadline_.set_in(close_timeout, [self = shared_from_this()] { self->drop(); });
}

void websocket::on_flushed() {
  if (is_closing_) stream_->end_output();
}

void websocket::drop() {
  const auto self = shared_from_this();
  stream_->close();
  deadline_.cancel();
  if (!std::exchange(is_closing_, true)) notify_.on_closed();
}

}  // namespace troupe::transports
