#include "transports/io/buffered_stream.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "protocol/text/text.hpp"

namespace troupe::transports {
namespace {

using event = watched_fd::event;

/// Smaller pieces are joined, so that they share a TLS record.
constexpr std::size_t small_piece = std::size_t{16} << 10;
/// So much is written before other clients get their turn.
constexpr std::size_t bytes_per_turn = std::size_t{1} << 20;

bool has_type(int fd, mode_t type) {
  struct stat kind {};
  return fstat(fd, &kind) == 0 && (kind.st_mode & S_IFMT) == type;
}

}  // namespace

buffered_stream::buffered_stream(reactor& io, unique_fd input, unique_fd output,
                                 const stream_limits& bounds, const server_certificate& certificate)
    : io_(io),
      input_is_socket_(!output || has_type(input.get(), S_IFSOCK)),
      output_is_socket_(!output || has_type(output.get(), S_IFSOCK)),
      tls_(certificate ? SSL_new(certificate.get()) : nullptr, SSL_free),
      max_unsent_(bounds.unsent_bytes),
      stall_limit_(bounds.stall),
      stall_(io),
      budget_(bounds.budget) {
  if (certificate && (!tls_ || SSL_set_fd(tls_.get(), input.get()) != 1))
    throw std::system_error(ENOMEM, std::generic_category());
  if (tls_) SSL_set_accept_state(tls_.get());
  input_.open(io, std::move(input));
  if (output) output_.open(io, std::move(output));
}

void buffered_stream::start(stream_listener& listener) {
  listener_ = &listener;
  account_.emplace(budget_, output().get(), [&io = io_, weak = weak_from_this()] {
    io.post([weak] {
      if (const auto self = weak.lock()) self->on_budget_full();
    });
  });
  resume_reading();
}

void buffered_stream::resume_reading() {
  paused_ = false;
  if (!std::exchange(reading_, true)) later(&buffered_stream::read);
}

void buffered_stream::later(void (buffered_stream::*step)()) {
  io_.post([self = shared_from_this(), step] {
    if (self->listener_ != nullptr) (*self.*step)();
  });
}

buffered_stream::transfer buffered_stream::tls_outcome(int code) const {
  if (code > 0) return {static_cast<std::size_t>(code)};
  const int reason = SSL_get_error(tls_.get(), code);
  ERR_clear_error();
  if (reason == SSL_ERROR_WANT_READ) return {0, event::readable};
  return {0, reason == SSL_ERROR_WANT_WRITE ? event::writable : event::broken};
}

buffered_stream::transfer buffered_stream::read_some(char* buffer, std::size_t size) {
  if (tls_) {
    ERR_clear_error();
    return tls_outcome(SSL_read(tls_.get(), buffer, static_cast<int>(size)));
  }
  const auto count = input_is_socket_ ? recv(input_.get(), buffer, size, MSG_DONTWAIT)
                                      : ::read(input_.get(), buffer, size);
  if (count > 0) return {static_cast<std::size_t>(count)};
  return {0, count < 0 && errno == EAGAIN ? event::readable : event::broken};
}

void buffered_stream::read() {
  reading_ = !paused_;
  if (paused_) return;
  const auto self = shared_from_this();
  std::array<char, full_read> buffer;
  const auto [count, awaited] = read_some(buffer.data(), read_size_);
  if (count == 0 && awaited == event::broken) return listener_->on_input_end();
  if (count == 0) return input_.when(awaited, [this] { read(); });
  listener_->on_bytes({buffer.data(), count});
  // Only a plain socket is sure to be empty after a short read. TLS may hold bytes of its own.
  if (!tls_ && (read_size_ < full_read || (input_is_socket_ && count < full_read)))
    input_.when(event::readable, [this] { read(); });
  else
    later(&buffered_stream::read);
}

void buffered_stream::send(protocol::spliced_text bytes) {
  if (!account_ || overrun_ || bytes.empty()) return;
  const bool is_full = unsent() > max_unsent_;
  overrun_ = is_full || !account_->take(bytes.size());
  if (overrun_)
    return later(is_full ? &buffered_stream::on_queue_full : &buffered_stream::on_budget_full);
  queued_ += bytes.size();
  enqueue(std::move(bytes.before));
  if (!bytes.shared.empty()) queue_.push_back({{}, std::move(bytes.shared)});
  enqueue(std::move(bytes.after));
  if (!std::exchange(writing_, true)) later(&buffered_stream::write);
}

void buffered_stream::enqueue(std::string bytes) {
  if (bytes.empty()) return;
  if (!queue_.empty() && queue_.back().shared.empty() &&
      queue_.back().own.size() + bytes.size() <= small_piece)
    queue_.back().own += bytes;
  else
    queue_.push_back({std::move(bytes), {}});
}

buffered_stream::transfer buffered_stream::write_some() {
  if (tls_) {
    ERR_clear_error();
    const auto next = queue_.front().text().substr(offset_, bytes_per_turn);
    return tls_outcome(SSL_write(tls_.get(), next.data(), static_cast<int>(next.size())));
  }
  std::array<iovec, 64> parts;
  const auto used = std::min(parts.size(), queue_.size());
  for (std::size_t index = 0; index < used; ++index) {
    const auto part = queue_[index].text().substr(index == 0 ? offset_ : 0);
    parts[index] = {const_cast<char*>(part.data()), part.size()};
  }
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = used};
  const auto count = output_is_socket_
                         ? sendmsg(output().get(), &message, MSG_DONTWAIT | MSG_NOSIGNAL)
                         : writev(output().get(), parts.data(), static_cast<int>(used));
  if (count > 0) return {static_cast<std::size_t>(count)};
  return {0, errno == EAGAIN ? event::writable : event::broken};
}

void buffered_stream::write() {
  const auto self = shared_from_this();
  for (std::size_t written = 0; account_ && !queue_.empty();) {
    if (written >= bytes_per_turn) return later(&buffered_stream::write);
    const auto [count, awaited] = write_some();
    if (count == 0 && awaited == event::broken) return close_and_notify();
    if (count == 0) {
      account_->note_blocked();
      if (stall_.due() == protocol::never) stall_.set_in(stall_limit_, [this] { on_stalled(); });
      return output().when(awaited, [this] { write(); });
    }
    stall_.cancel();
    written += count;
    const auto before = queued_;
    for (offset_ += count; !queue_.empty() && offset_ >= queue_.front().text().size();
         queue_.pop_front()) {
      offset_ -= queue_.front().text().size();
      queued_ -= queue_.front().text().size();
    }
    account_->note_progress(before - queued_);
  }
  writing_ = false;
  if (!overrun_) listener_->on_flushed();
}

void buffered_stream::watch_reader() {
  if (output_is_socket_ || has_type(output().get(), S_IFIFO))
    output().when_certain(event::broken, [this] { close_and_notify(); });
}

void buffered_stream::end_output() {
  if (tls_ && SSL_shutdown(tls_.get()) < 0) ERR_clear_error();
  shutdown(output().get(), SHUT_WR);
}

void buffered_stream::on_stalled() {
  close_and_notify("it read nothing for " + protocol::describe(stall_limit_) +
                   " (gateway.requestTimeoutMs)");
}

void buffered_stream::on_queue_full() {
  close_and_notify("it left more than " + protocol::describe_bytes(max_unsent_) +
                   " unread (limits.queuedBytes)");
}

void buffered_stream::on_budget_full() {
  close_and_notify("it was furthest behind with reading when all clients together had " +
                   protocol::describe_bytes(budget_->total()) +
                   " unread (half of limits.memoryBytes)");
}

void buffered_stream::close_and_notify(const std::string& overrun) {
  const auto self = shared_from_this();
  auto* told = listener_;
  close();
  if (told != nullptr) told->on_broken(overrun);
}

void buffered_stream::close() {
  listener_ = nullptr;
  stall_.cancel();
  account_.reset();
  input_.close();
  output_.close();
  queue_.clear();
  offset_ = queued_ = 0;
}

}  // namespace troupe::transports
