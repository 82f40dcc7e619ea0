#include "transports/io/byte_stream.hpp"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "protocol/text/ascii.hpp"

namespace troupe::transports {
namespace {

/// The kernel's probes find a dead peer within a minute, without waking this process.
void tune(int socket) {
  const auto set = [socket](int level, int option, int value) {
    setsockopt(socket, level, option, &value, sizeof value);
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set(IPPROTO_TCP, TCP_KEEPCNT, 3);
}

int begin_connecting(int socket, const protocol::ip_address& address, std::uint16_t port) {
  if (protocol::is_ipv4(address)) {
    sockaddr_in to{AF_INET, htons(port)};
    std::memcpy(&to.sin_addr, &address[12], sizeof to.sin_addr);
    return ::connect(socket, reinterpret_cast<const sockaddr*>(&to), sizeof to);
  }
  sockaddr_in6 to{AF_INET6, htons(port)};
  std::memcpy(&to.sin6_addr, address.data(), address.size());
  return ::connect(socket, reinterpret_cast<const sockaddr*>(&to), sizeof to);
}

/// What a call of OpenSSL's leaves in either place counts only if both were empty before.
void forget_errors() {
  ERR_clear_error();
  errno = 0;
}

int tls_size(std::size_t bytes) {
  return static_cast<int>(std::min<std::size_t>(bytes, 1 << 30));
}

}  // namespace

byte_stream::~byte_stream() {
  SSL_free(tls_);
}

auto byte_stream::connect(reactor& io, const protocol::ip_address& address, std::uint16_t port)
    -> state {
  unique_fd made{socket(protocol::is_ipv4(address) ? AF_INET : AF_INET6,
                        SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  if (made.get() < 0) return fail(errno);
  tune(made.get());
  if (begin_connecting(made.get(), address, port) != 0 && errno != EINPROGRESS) return fail(errno);
  try {
    socket_.open(io, std::move(made));
  } catch (const std::system_error& refusal) {
    return fail(refusal.code().value());
  }
  return wait_for(watched_fd::event::writable);
}

auto byte_stream::finish_connect() -> state {
  pollfd progress{socket_.get(), POLLOUT, 0};
  if (poll(&progress, 1, 0) != 1) return wait_for(watched_fd::event::writable);
  int number = 0;
  socklen_t size = sizeof number;
  getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &number, &size);
  return number == 0 ? state::done : fail(number);
}

auto byte_stream::secure(const tls_client_context& trust, const std::string& host) -> state {
  if (tls_ == nullptr) {
    tls_ = SSL_new(trust.context());
    if (tls_ == nullptr || SSL_set_fd(tls_, socket_.get()) != 1) return fail(ENOMEM);
    SSL_set_mode(tls_, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                           SSL_MODE_RELEASE_BUFFERS);
    // HTTP's own framing shows whether a message was cut short.
    SSL_set_options(tls_, SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_set_read_ahead(tls_, 1);
    expect_host(tls_, host);
  }
  forget_errors();
  const auto outcome = after_tls_call(SSL_connect(tls_)).outcome;
  if (outcome == state::done || outcome == state::blocked) return outcome;
  if (const auto verdict = SSL_get_verify_result(tls_); verdict != X509_V_OK)
    fault_ = describe_certificate_fault(verdict, host);
  else
    fault_ = "the TLS handshake failed: " + fault_;
  return state::failed;
}

auto byte_stream::read(std::span<char> into) -> step {
  if (tls_ == nullptr)
    return after_system_call(recv(socket_.get(), into.data(), into.size(), 0),
                             watched_fd::event::readable);
  forget_errors();
  return after_tls_call(SSL_read(tls_, into.data(), tls_size(into.size())));
}

auto byte_stream::write(std::string_view bytes) -> step {
  if (tls_ == nullptr)
    return after_system_call(send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL),
                             watched_fd::event::writable);
  forget_errors();
  return after_tls_call(SSL_write(tls_, bytes.data(), tls_size(bytes.size())));
}

bool byte_stream::is_idle() {
  std::array<char, 1> byte{};
  return read(byte).outcome == state::blocked;
}

bool byte_stream::closed_unread() const {
  // An orderly close acknowledges all that had arrived. A reset proves nothing.
  int unacknowledged = 0;
  return closed_by_peer_ && ioctl(socket_.get(), SIOCOUTQ, &unacknowledged) == 0 &&
         unacknowledged > 0;
}

auto byte_stream::wait_for(watched_fd::event awaited) -> state {
  auto& waiting = awaited == watched_fd::event::readable ? awaits_reading_ : awaits_writing_;
  if (!std::exchange(waiting, true))
    socket_.when(awaited, [this, &waiting] {
      waiting = false;
      if (const auto task = ready_) task();
    });
  return state::blocked;
}

auto byte_stream::fail(int number) -> state {
  fault_ = std::generic_category().message(number);
  fault_[0] = protocol::lower_case(fault_[0]);
  // A later read sees only the end of the stream, which must not pass for an orderly one.
  broken_ = true;
  return state::failed;
}

auto byte_stream::note_close() -> state {
  if (broken_) return state::failed;
  closed_by_peer_ = true;
  fault_ = "the connection was closed";
  return state::closed;
}

auto byte_stream::after_system_call(long count, watched_fd::event awaited) -> step {
  if (count > 0) return {state::done, static_cast<std::size_t>(count)};
  if (count == 0) return {note_close()};
  return {errno == EAGAIN || errno == EINTR ? wait_for(awaited) : fail(errno)};
}

auto byte_stream::after_tls_call(int count) -> step {
  const int number = errno;
  if (count > 0) return {state::done, static_cast<std::size_t>(count)};
  switch (SSL_get_error(tls_, count)) {
    case SSL_ERROR_WANT_READ:
      return {wait_for(watched_fd::event::readable)};
    case SSL_ERROR_WANT_WRITE:
      return {wait_for(watched_fd::event::writable)};
    case SSL_ERROR_ZERO_RETURN:
      return {note_close()};
    case SSL_ERROR_SYSCALL:
      return {fail(number != 0 ? number : ECONNRESET)};
    default:
      const auto code = ERR_get_error();
      const char* reason = ERR_reason_error_string(code);
      fault_ = reason != nullptr ? reason : "a fault in TLS";
      if (ERR_GET_REASON(code) == SSL_R_WRONG_VERSION_NUMBER)
        fault_ = "that port does not speak TLS; should the URL begin with http://?";
      ERR_clear_error();
      broken_ = true;
      return {state::failed};
  }
}

}  // namespace troupe::transports
