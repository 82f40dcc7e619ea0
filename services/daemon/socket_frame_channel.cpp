#include "services/daemon/socket_frame_channel.hpp"

#include <cstring>

#include "services/daemon/socket/unix_socket_stream.hpp"

namespace troupe::services {
namespace {

/// Writes each frame behind its length.
class socket_frame_channel final : public actors::frame_channel {
 public:
  socket_frame_channel(transports::reactor& io, transports::unique_fd socket)
      : io_(io), unopened_(std::move(socket)) {}

  void start(handlers notify) override {
    notify.post([this, notify] {
      const auto on_bytes = [notify](std::string_view bytes) { return read_frame(bytes, notify); };
      socket_ = transports::unix_socket_stream::open(io_, std::move(unopened_), max_backlog,
                                                     {on_bytes, notify.on_end});
      if (!socket_) notify.on_end();
    });
  }

  void send(stream_id /*stream*/, std::vector<char> frame) override {
    const frame_length length = frame.size();
    std::string bytes(reinterpret_cast<const char*>(&length), sizeof length);
    if (socket_) socket_->write(std::move(bytes.append(frame.data(), frame.size())));
  }

  std::size_t backlog(stream_id /*stream*/) const override {
    return socket_ ? socket_->unwritten() : 0;
  }

  void close() override {
    // A command exits right after its last message, which may say that it was told of lost state.
    if (const auto open = std::exchange(socket_, nullptr)) open->close_after_reading();
  }

 private:
  using frame_length = std::uint64_t;

  /// Returns the number of bytes used, which is 0 while the first frame is incomplete.
  static std::size_t read_frame(std::string_view bytes, const handlers& notify) {
    frame_length length = 0;
    if (bytes.size() < sizeof length) return 0;
    std::memcpy(&length, bytes.data(), sizeof length);
    if (bytes.size() - sizeof length < length) return 0;
    notify.on_frame(bytes.substr(sizeof length, length));
    return sizeof length + length;
  }

  transports::reactor& io_;
  transports::unique_fd unopened_;
  std::shared_ptr<transports::unix_socket_stream> socket_;
};

}  // namespace

std::shared_ptr<actors::frame_channel> make_socket_frame_channel(transports::reactor& io,
                                                                 transports::unique_fd socket) {
  return std::make_shared<socket_frame_channel>(io, std::move(socket));
}

}  // namespace troupe::services
