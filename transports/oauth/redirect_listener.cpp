#include "transports/oauth/redirect_listener.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "protocol/http/url.hpp"
#include "transports/os/peer_user.hpp"

namespace troupe::oauth {
namespace {

constexpr std::size_t most_visits = 16;
/// A browser sends the cookies of everything that has ever run on localhost.
constexpr std::size_t longest_request = std::size_t{64} << 10;

/// Fills in `port` if it is 0. Leaves the cause of a failure in `errno`.
transports::unique_fd listen_at(const std::string& address, std::uint16_t& port) {
  sockaddr_in v4{AF_INET, htons(port)};
  sockaddr_in6 v6{AF_INET6, htons(port)};
  const bool is_v4 = inet_pton(AF_INET, address.c_str(), &v4.sin_addr) == 1;
  v6.sin6_addr = in6addr_loopback;
  auto* place = is_v4 ? reinterpret_cast<sockaddr*>(&v4) : reinterpret_cast<sockaddr*>(&v6);
  socklen_t size = is_v4 ? sizeof v4 : sizeof v6;
  transports::unique_fd made{
      socket(place->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  const int on = 1;
  if (!made || setsockopt(made.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(made.get(), place, size) != 0 || listen(made.get(), most_visits) != 0 ||
      getsockname(made.get(), place, &size) != 0)
    return {};
  port = ntohs(is_v4 ? v4.sin_port : v6.sin6_port);
  return made;
}

/// Whether the request is whole. Closes the socket if it never will be.
bool read_request(visit& from) {
  std::array<char, 8192> buffer{};
  const auto got = recv(from.socket.get(), buffer.data(), buffer.size(), 0);
  if (got < 0 && errno == EAGAIN) return false;
  auto& text = from.target;
  if (got > 0) text.append(buffer.data(), got);
  const bool is_whole = text.find("\r\n\r\n") != std::string::npos;
  if (got <= 0 || text.size() > longest_request || (is_whole && !text.starts_with("GET ")))
    from.socket = {};
  if (!is_whole || !from.socket) return false;
  text = text.substr(4, text.find_first_of(" \r", 4) - 4);
  return true;
}

/// Other users can read the link, with its `state`, in the browser's command line, and could bring
/// a code for an account of theirs. Root can do so anyway, and may be forwarding the port.
bool is_own_browser(const visit& from) {
  const auto user = transports::tcp_peer_user(from.socket.get());
  return user == geteuid() || user == uid_t{0};
}

}  // namespace

void visit::answer(std::string_view status, const std::string& text) {
  const auto page = "HTTP/1.1 " + std::string{status} +
                    "\r\nContent-Type: text/plain; charset=utf-8\r\nX-Content-Type-Options: nosniff"
                    "\r\nCache-Control: no-store\r\nConnection: close\r\nContent-Length: " +
                    std::to_string(text.size() + 1) + "\r\n\r\n" + text + '\n';
  if (socket) send(socket.get(), page.data(), page.size(), MSG_NOSIGNAL);
  socket = {};
}

result<redirect_listener> redirect_listener::open(const std::string& redirect_uri) {
  auto address =
      protocol::parse_url(redirect_uri.empty() ? "http://localhost/callback" : redirect_uri);
  if (!address || (!address->secure && !protocol::is_loopback(address->host)))
    return error{errc::config, "oauth.redirectUri must be HTTPS, or HTTP on localhost"};
  redirect_listener made;
  made.redirect_uri_ = redirect_uri;
  if (address->secure) return made;
  if (redirect_uri.empty()) address->port = 0;
  const bool by_name = address->host.ends_with("localhost");
  auto first = listen_at(by_name ? "127.0.0.1" : address->host, address->port);
  // The browser may try either address. A machine need not have the second.
  auto second = first && by_name ? listen_at("::1", address->port) : transports::unique_fd{};
  if (!first || (by_name && !second && errno == EADDRINUSE && !redirect_uri.empty()))
    return error{errc::config, "cannot wait for the browser on port " +
                                   std::to_string(address->port) + ": " +
                                   std::generic_category().message(errno)};
  made.listeners_.push_back(std::move(first));
  if (second) made.listeners_.push_back(std::move(second));
  if (redirect_uri.empty()) made.redirect_uri_ = address->text();
  return made;
}

result<std::optional<visit>> redirect_listener::next(const flag& other, deadline& limit) {
  while (!other.raised()) {
    std::vector<pollfd> watched{{other.fd(), POLLIN, 0}};
    watched.reserve(1 + listeners_.size() + arriving_.size());
    for (const auto& each : listeners_) watched.push_back({each.get(), POLLIN, 0});
    for (const auto& each : arriving_) watched.push_back({each.socket.get(), POLLIN, 0});
    if (const auto ready = limit.wait(watched); !ready) return ready.error();
    std::optional<visit> whole;
    for (auto& each : arriving_)
      if (!whole && read_request(each)) whole = std::move(each);
    std::erase_if(arriving_, [](const visit& each) { return !each.socket; });
    if (whole && is_own_browser(*whole)) return whole;
    if (whole)
      whole->answer("403 Forbidden",
                    "This browser runs as another user than the login. Paste this page's address "
                    "where the login was started.");
    for (const auto& each : listeners_) admit(each.get());
  }
  return std::optional<visit>{};
}

void redirect_listener::admit(int listener) {
  transports::unique_fd accepted{accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
  if (!accepted) return;
  if (arriving_.size() >= most_visits) arriving_.pop_front();
  arriving_.push_back({std::move(accepted)});
}

}  // namespace troupe::oauth
