#include "transports/io/byte_stream.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "protocol/text/ascii.hpp"
#include "transports/os/sockets.hpp"

namespace troupe::transports {
namespace {

bool is_socket(const unique_fd& fd) {
  struct stat kind {};
  return fstat(fd.get(), &kind) == 0 && S_ISSOCK(kind.st_mode);
}

/// After a call to OpenSSL, its error queue and `errno` are meaningful only if both were clear.
void forget_errors() {
  ERR_clear_error();
  errno = 0;
}

int tls_size(std::size_t bytes) {
  return static_cast<int>(std::min<std::size_t>(bytes, 1 << 30));
}

}  // namespace

byte_stream::byte_stream(reactor& io, unique_fd input, unique_fd output)
    : input_is_socket_(!output || is_socket(input)),
      output_is_socket_(!output || is_socket(output)),
      tls_(nullptr, SSL_free) {
  input_.open(io, std::move(input));
  if (output) output_.open(io, std::move(output));
}

void byte_stream::on_ready(std::function<void()> read_task, std::function<void()> write_task) {
  reader_.task = std::move(read_task);
  writer_.task = std::move(write_task);
}

bool byte_stream::start_tls(SSL_CTX* context) {
  tls_.reset(SSL_new(context));
  if (!tls_ || SSL_set_fd(tls_.get(), input_.get()) != 1) return false;
  SSL_set_mode(tls_.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                               SSL_MODE_RELEASE_BUFFERS);
  // HTTP's own framing shows whether a message was cut short.
  SSL_set_options(tls_.get(), SSL_OP_IGNORE_UNEXPECTED_EOF);
  return true;
}

void byte_stream::accept_tls(const server_certificate& certificate) {
  if (!start_tls(certificate.get())) throw std::system_error(ENOMEM, std::generic_category());
  SSL_set_accept_state(tls_.get());
}

auto byte_stream::connect_tls(const tls_client_context& trust, const std::string& host) -> state {
  if (!tls_) {
    if (!start_tls(trust.context())) return fail(ENOMEM);
    SSL_set_read_ahead(tls_.get(), 1);
    expect_host(tls_.get(), host);
  }
  forget_errors();
  const auto outcome = after_tls_call(SSL_connect(tls_.get()), reader_).outcome;
  if (outcome == state::done || outcome == state::blocked) return outcome;
  if (const auto verdict = SSL_get_verify_result(tls_.get()); verdict != X509_V_OK)
    fault_ = describe_certificate_fault(verdict, host);
  else
    fault_ = "the TLS handshake failed: " + fault_;
  return state::failed;
}

auto byte_stream::read(std::span<char> into) -> step {
  if (tls_) {
    forget_errors();
    return after_tls_call(SSL_read(tls_.get(), into.data(), tls_size(into.size())), reader_);
  }
  const auto count = input_is_socket_ ? recv(input_.get(), into.data(), into.size(), MSG_DONTWAIT)
                                      : ::read(input_.get(), into.data(), into.size());
  return after_system_call(count, reader_, watched_fd::event::readable);
}

auto byte_stream::write(std::span<const iovec> parts, int passed) -> step {
  if (tls_) {
    forget_errors();
    const auto& first = parts.front();
    return after_tls_call(SSL_write(tls_.get(), first.iov_base, tls_size(first.iov_len)), writer_);
  }
  const auto count = output_is_socket_
                         ? send_parts(output().get(), parts, passed)
                         : writev(output().get(), parts.data(), static_cast<int>(parts.size()));
  return after_system_call(count, writer_, watched_fd::event::writable);
}

auto byte_stream::write(std::string_view bytes, int passed) -> step {
  const iovec part{const_cast<char*>(bytes.data()), bytes.size()};
  return write(std::span{&part, 1}, passed);
}

void byte_stream::end_output() {
  if (tls_ && SSL_shutdown(tls_.get()) < 0) ERR_clear_error();
  shutdown(output().get(), SHUT_WR);
}

void byte_stream::close() {
  tls_.reset();
  input_.close();
  output_.close();
}

bool byte_stream::is_idle() {
  std::array<char, 1> byte{};
  return read(byte).outcome == state::blocked;
}

last_write byte_stream::last_write_before_close() const {
  // An orderly close acknowledges all that had arrived. A reset alone proves nothing.
  return closed_by_peer_ ? last_write_of(input_.get()) : last_write{};
}

auto byte_stream::wait(waiter& who, watched_fd::event awaited) -> state {
  const bool for_output = awaited == watched_fd::event::writable;
  auto& waiting = who.waiting[for_output ? 1 : 0];
  if (!std::exchange(waiting, true))
    (for_output ? output() : input_).when(awaited, [&who, &waiting] {
      waiting = false;
      if (const auto task = who.task) task();
    });
  return state::blocked;
}

auto byte_stream::fail(int number) -> state {
  fault_ = std::generic_category().message(number);
  fault_[0] = protocol::lower_case(fault_[0]);
  // A later read sees only the end of the stream, which must not pass for an orderly close.
  broken_ = true;
  return state::failed;
}

auto byte_stream::note_close() -> state {
  if (broken_) return state::failed;
  closed_by_peer_ = true;
  fault_ = "the connection was closed";
  return state::closed;
}

auto byte_stream::after_system_call(long count, waiter& who, watched_fd::event awaited) -> step {
  if (count > 0) return {state::done, static_cast<std::size_t>(count)};
  if (count == 0) return {note_close()};
  return {errno == EAGAIN || errno == EINTR ? wait(who, awaited) : fail(errno)};
}

auto byte_stream::after_tls_call(int count, waiter& who) -> step {
  const int number = errno;
  if (count > 0) return {state::done, static_cast<std::size_t>(count)};
  switch (SSL_get_error(tls_.get(), count)) {
    case SSL_ERROR_WANT_READ:
      return {wait(who, watched_fd::event::readable)};
    case SSL_ERROR_WANT_WRITE:
      return {wait(who, watched_fd::event::writable)};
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
