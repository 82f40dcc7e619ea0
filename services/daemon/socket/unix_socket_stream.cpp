#include "services/daemon/socket/unix_socket_stream.hpp"

#include <sys/socket.h>

#include <array>
#include <system_error>
#include <utility>

namespace troupe::transports {

std::shared_ptr<unix_socket_stream> unix_socket_stream::open(reactor& io, unique_fd socket,
                                                             std::size_t max_bytes, handlers with) {
  try {
    return std::make_shared<unix_socket_stream>(io, std::move(socket), max_bytes, std::move(with));
  } catch (const std::system_error&) {
    return nullptr;
  }
}

unix_socket_stream::unix_socket_stream(reactor& io, unique_fd socket, std::size_t max_bytes,
                                       handlers with)
    : socket_(io, std::move(socket)),
      max_bytes_(max_bytes),
      handlers_(std::make_shared<handlers>(std::move(with))) {
  socket_.on_ready([this] { on_readable(); }, [this] { flush(); });
  socket_.await_input();
}

void unix_socket_stream::on_readable() {
  const auto self = shared_from_this();
  const auto with = handlers_;
  if (receive()) return socket_.await_input();
  close();
  with->on_end();
}

void unix_socket_stream::close_after_reading() {
  const auto self = shared_from_this();
  shutdown(socket_.output().get(), SHUT_RD);
  while (socket_.is_open() && receive()) continue;
  close();
}

/// Reads once. False at the end of the stream, or if the unread bytes exceed the limit.
bool unix_socket_stream::receive() {
  const auto with = handlers_;
  std::array<char, std::size_t{64} << 10> buffer;
  const auto [outcome, size] = socket_.read(buffer);
  if (outcome == byte_stream::state::blocked) return true;
  if (outcome != byte_stream::state::done || unread_.size() + size > max_bytes_) return false;
  unread_.append(buffer.data(), size);
  std::size_t used = 0;
  for (std::size_t step = 1; socket_.is_open() && step > 0 && used < unread_.size(); used += step)
    step = with->on_bytes(std::string_view{unread_}.substr(used));
  unread_.erase(0, used);
  if (unread_.empty()) unread_.shrink_to_fit();
  return true;
}

void unix_socket_stream::write(std::string bytes, unique_fd passed) {
  if (!socket_.is_open()) return;
  if (unwritten_ + bytes.size() > max_bytes_) return give_up();
  unwritten_ += bytes.size();
  outgoing_.push_back({std::move(bytes), 0, std::move(passed)});
  if (outgoing_.size() == 1) flush();
}

void unix_socket_stream::flush() {
  while (!outgoing_.empty()) {
    auto& next = outgoing_.front();
    const auto [outcome, size] =
        socket_.write(std::string_view{next.bytes}.substr(next.sent), next.passed.get());
    if (outcome == byte_stream::state::blocked) return;
    if (outcome != byte_stream::state::done) return give_up();
    next.passed = {};
    next.sent += size;
    unwritten_ -= size;
    if (next.sent == next.bytes.size()) outgoing_.pop_front();
  }
}

/// Shuts the socket down, so that reading finds the end after what has already arrived.
void unix_socket_stream::give_up() {
  shutdown(socket_.output().get(), SHUT_RDWR);
  outgoing_.clear();
  unwritten_ = 0;
}

void unix_socket_stream::close() {
  socket_.close();
  outgoing_.clear();
  unwritten_ = 0;
  handlers_ = nullptr;
}

}  // namespace troupe::transports
