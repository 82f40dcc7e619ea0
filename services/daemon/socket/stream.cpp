#include "services/daemon/socket/stream.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "services/daemon/socket/control_protocol.hpp"

namespace troupe::transports {

std::shared_ptr<stream> stream::open(reactor& io, unique_fd socket, std::size_t max_bytes,
                                     handlers with) {
  auto made = std::make_shared<stream>();
  made->max_bytes_ = max_bytes;
  made->handlers_ = std::make_shared<handlers>(std::move(with));
  fcntl(socket.get(), F_SETFL, O_NONBLOCK);
  try {
    made->socket_.open(io, std::move(socket));
  } catch (const std::system_error&) {
    return nullptr;
  }
  made->await_bytes();
  return made;
}

void stream::await_bytes() {
  socket_.when(watched_fd::event::readable, [self = shared_from_this()] { self->read_some(); });
}

void stream::read_some() {
  const auto with = handlers_;
  if (receive()) return await_bytes();
  close();
  with->on_end();
}

void stream::close_after_reading() {
  shutdown(socket_.get(), SHUT_RD);
  while (socket_ && receive()) continue;
  close();
}

/// False at the end of the stream, or past its bound.
bool stream::receive() {
  const auto with = handlers_;
  std::array<char, std::size_t{64} << 10> buffer;
  const auto size = recv(socket_.get(), buffer.data(), buffer.size(), 0);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return true;
  if (size <= 0 || unread_.size() + size > max_bytes_) return false;
  unread_.append(buffer.data(), size);
  std::size_t used = 0;
  for (std::size_t step = 1; socket_ && step > 0 && used < unread_.size(); used += step)
    step = with->on_bytes(std::string_view{unread_}.substr(used));
  unread_.erase(0, used);
  if (unread_.empty()) unread_.shrink_to_fit();
  return true;
}

void stream::write(std::string bytes, unique_fd passed) {
  if (!socket_) return;
  if (unwritten_ + bytes.size() > max_bytes_) return give_up();
  unwritten_ += bytes.size();
  outgoing_.push_back({std::move(bytes), 0, std::move(passed)});
  if (outgoing_.size() == 1) flush();
}

void stream::flush() {
  while (!outgoing_.empty()) {
    auto& next = outgoing_.front();
    const auto size = daemon::control::send_with(
        socket_.get(), std::string_view{next.bytes}.substr(next.sent), next.passed.get());
    if (size < 0 && errno != EAGAIN && errno != EINTR) return give_up();
    if (size < 0)
      return socket_.when(watched_fd::event::writable,
                          [self = shared_from_this()] { self->flush(); });
    next.passed = {};
    next.sent += size;
    unwritten_ -= size;
    if (next.sent == next.bytes.size()) outgoing_.pop_front();
  }
}

/// Reading then finds the end.
void stream::give_up() {
  shutdown(socket_.get(), SHUT_RDWR);
  outgoing_.clear();
  unwritten_ = 0;
}

void stream::close() {
  socket_.close();
  outgoing_.clear();
  unwritten_ = 0;
  handlers_ = nullptr;
}

}  // namespace troupe::transports
