#include "transports/oauth/web/wire.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "protocol/http/url.hpp"
#include "transports/http/client/dns_resolver.hpp"
#include "transports/io/tls_client.hpp"
#include "transports/threads/runtime_thread.hpp"

namespace troupe::oauth {
namespace {

using protocol::ip_address;

constexpr std::size_t mapped_prefix_bytes = 12;

error system_failure(int number) {
  return {errc::unreachable, std::generic_category().message(number)};
}

/// `getaddrinfo` cannot be interrupted, so it runs on a thread that nobody has to wait for.
struct name_query {
  static constexpr int most_at_once = 64;
  static inline std::atomic<int> open{0};

  name_query() { ++open; }
  ~name_query() { --open; }
  name_query(const name_query&) = delete;
  name_query& operator=(const name_query&) = delete;

  void run(const std::string& host) {
    found = transports::system_addresses(host);
    done.raise();
  }

  flag done;
  result<std::vector<ip_address>> found;
};

result<transports::unique_fd> dial(const ip_address& address, std::uint16_t port, deadline limit) {
  sockaddr_in v4{AF_INET, htons(port)};
  sockaddr_in6 v6{AF_INET6, htons(port)};
  std::memcpy(&v4.sin_addr, &address[mapped_prefix_bytes], sizeof v4.sin_addr);
  std::memcpy(&v6.sin6_addr, address.data(), sizeof v6.sin6_addr);
  const bool is_v4 = protocol::is_ipv4(address);
  transports::unique_fd made{
      socket(is_v4 ? AF_INET : AF_INET6, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  if (!made) return system_failure(errno);
  const int on = 1;
  setsockopt(made.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const int status = is_v4 ? ::connect(made.get(), reinterpret_cast<sockaddr*>(&v4), sizeof v4)
                           : ::connect(made.get(), reinterpret_cast<sockaddr*>(&v6), sizeof v6);
  if (status != 0 && errno != EINPROGRESS) return system_failure(errno);
  if (const auto ready = limit.wait(made.get(), POLLOUT); !ready) return ready.error();
  int failure = 0;
  socklen_t size = sizeof failure;
  getsockopt(made.get(), SOL_SOCKET, SO_ERROR, &failure, &size);
  if (failure != 0) return system_failure(failure);
  return made;
}

}  // namespace

result<std::vector<ip_address>> look_up_host(const std::string& host, deadline& limit) {
  if (const auto literal = protocol::parse_address(host)) return std::vector{*literal};
  if (protocol::is_loopback(host))
    return std::vector{protocol::parse_address("127.0.0.1").value(),
                       protocol::parse_address("::1").value()};
  if (name_query::open >= name_query::most_at_once)
    return error{errc::unreachable, "too many name look-ups are still unanswered"};
  const auto query = std::make_shared<name_query>();
  transports::start_runtime_thread("troupe-names", [query, host] { query->run(host); }).detach();
  while (!query->done.raised())
    if (const auto ready = limit.wait(query->done.fd(), POLLIN); !ready) return ready.error();
  if (query->found) return query->found;
  return error{errc::unreachable,
               "the name " + host + " was not found: " + query->found.error().message};
}

result<void> wire::connect(const std::vector<ip_address>& addresses, std::uint16_t port,
                           const deadline& limit) {
  result<void> first_failure;
  for (std::size_t left = addresses.size(); const auto& address : addresses) {
    auto made = dial(address, port, limit.share(left--));
    if (made) {
      socket_ = std::move(*made);
      peer_ = address;
      return {};
    }
    if (made.error().code == errc::cancelled) return made.error();
    if (first_failure) first_failure = made.error();
  }
  return first_failure;
}

template <class Call>
result<std::size_t> wire::transfer(short events, deadline& limit, Call call) {
  for (;;) {
    ERR_clear_error();
    errno = 0;
    const auto moved = call();
    if (moved > 0 || (moved == 0 && !tls_)) return static_cast<std::size_t>(moved);
    const int cause = tls_ ? SSL_get_error(tls_.get(), static_cast<int>(moved)) : SSL_ERROR_SYSCALL;
    if (cause == SSL_ERROR_ZERO_RETURN) return std::size_t{0};
    if (cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE) {
      events = cause == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
    } else if (cause != SSL_ERROR_SYSCALL) {
      const char* reason = ERR_reason_error_string(ERR_peek_error());
      ERR_clear_error();
      return error{errc::unreachable,
                   std::string{"TLS failed: "} + (reason != nullptr ? reason : "no reason given")};
    } else if (errno != EAGAIN && errno != EINTR) {
      return system_failure(errno != 0 ? errno : ECONNRESET);
    }
    if (const auto ready = limit.wait(socket_.get(), events); !ready) return ready.error();
  }
}

result<void> wire::start_tls(SSL_CTX* context, const std::string& host, deadline& limit) {
  tls_.reset(SSL_new(context), SSL_free);
  if (!tls_ || SSL_set_fd(tls_.get(), socket_.get()) != 1) return system_failure(ENOMEM);
  // Many servers just close. A cut answer still shows, as it is then no JSON.
  SSL_set_options(tls_.get(), SSL_OP_IGNORE_UNEXPECTED_EOF);
  transports::expect_host(tls_.get(), host);
  const auto shaken = transfer(POLLIN, limit, [this] { return SSL_connect(tls_.get()); });
  if (const auto fault = SSL_get_verify_result(tls_.get()); fault != X509_V_OK)
    return error{errc::unreachable, transports::describe_certificate_fault(fault, host)};
  if (!shaken) return shaken.error();
  if (*shaken == 0) return error{errc::unreachable, "it hung up during the TLS handshake"};
  return {};
}

result<void> wire::write(std::string_view bytes, deadline& limit) {
  while (!bytes.empty()) {
    const auto sent = transfer(POLLOUT, limit, [&]() -> ssize_t {
      return tls_ ? SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size()))
                  : send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    });
    if (!sent) return sent.error();
    if (*sent == 0) return system_failure(EPIPE);
    bytes.remove_prefix(*sent);
  }
  return {};
}

result<bool> wire::read(std::string& into, deadline& limit) {
  std::array<char, 16384> buffer{};
  const auto got = transfer(POLLIN, limit, [&]() -> ssize_t {
    return tls_ ? SSL_read(tls_.get(), buffer.data(), static_cast<int>(buffer.size()))
                : recv(socket_.get(), buffer.data(), buffer.size(), 0);
  });
  if (!got) return got.error();
  into.append(buffer.data(), *got);
  return *got > 0;
}

}  // namespace troupe::oauth
