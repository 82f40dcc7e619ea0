#include "transports/os/sockets.hpp"

#include <linux/sockios.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace troupe::transports {
namespace {

/// An address and a port as the socket calls take them.
class socket_address {
 public:
  socket_address(const protocol::ip_address& address, std::uint16_t port)
      : is_ipv4_(protocol::is_ipv4(address)),
        v4_{AF_INET, htons(port)},
        v6_{AF_INET6, htons(port)} {
    std::memcpy(&v4_.sin_addr, &address[address.size() - sizeof v4_.sin_addr], sizeof v4_.sin_addr);
    std::memcpy(&v6_.sin6_addr, address.data(), address.size());
  }

  const sockaddr* get() const {
    return is_ipv4_ ? reinterpret_cast<const sockaddr*>(&v4_)
                    : reinterpret_cast<const sockaddr*>(&v6_);
  }

  socklen_t size() const { return is_ipv4_ ? sizeof v4_ : sizeof v6_; }

 private:
  bool is_ipv4_;
  sockaddr_in v4_;
  sockaddr_in6 v6_;
};

bool set_socket_option(const unique_fd& socket, int level, int option, int value) {
  return setsockopt(socket.get(), level, option, &value, sizeof value) == 0;
}

/// Accepted sockets inherit `TCP_NODELAY` from their listener.
unique_fd open_tcp_socket(int family) {
  unique_fd made{socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  if (made) set_socket_option(made, IPPROTO_TCP, TCP_NODELAY, 1);
  return made;
}

}  // namespace

unique_fd begin_connect(const protocol::ip_address& address, std::uint16_t port) {
  const socket_address peer{address, port};
  auto made = open_tcp_socket(peer.get()->sa_family);
  if (!made) return made;
  // The kernel's probes find a dead peer within a minute, without waking this process.
  set_socket_option(made, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_socket_option(made, IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set_socket_option(made, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set_socket_option(made, IPPROTO_TCP, TCP_KEEPCNT, 3);
  if (connect(made.get(), peer.get(), peer.size()) != 0 && errno != EINPROGRESS) return {};
  return made;
}

int connect_error(int socket) {
  pollfd progress{socket, POLLOUT, 0};
  if (poll(&progress, 1, 0) != 1) return EINPROGRESS;
  int number = 0;
  socklen_t size = sizeof number;
  getsockopt(socket, SOL_SOCKET, SO_ERROR, &number, &size);
  return number;
}

unique_fd listen_on(const protocol::ip_address& address, std::uint16_t port) {
  const socket_address own{address, port};
  return listen_on(own.get(), own.size());
}

unique_fd listen_on(const sockaddr* address, socklen_t size) {
  auto made = open_tcp_socket(address->sa_family);
  if (!made || !set_socket_option(made, SOL_SOCKET, SO_REUSEADDR, 1) ||
      bind(made.get(), address, size) != 0 || listen(made.get(), SOMAXCONN) != 0)
    return {};
  return made;
}

std::uint16_t local_port(int socket) {
  // The port is at the same offset in both address families.
  sockaddr_in6 bound{};
  socklen_t size = sizeof bound;
  getsockname(socket, reinterpret_cast<sockaddr*>(&bound), &size);
  return ntohs(bound.sin6_port);
}

std::string peer_address(int socket) {
  sockaddr_storage peer{};
  socklen_t size = sizeof peer;
  auto* address = reinterpret_cast<sockaddr*>(&peer);
  std::array<char, NI_MAXHOST> host{};
  if (getpeername(socket, address, &size) != 0 || peer.ss_family == AF_UNIX ||
      getnameinfo(address, size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST) != 0)
    return {};
  const std::string_view text{host.data()};
  // An IPv6 socket gives an IPv4 client in its mapped form.
  const bool is_mapped = text.starts_with("::ffff:") && text.find('.') != std::string_view::npos;
  return std::string{is_mapped ? text.substr(text.rfind(':') + 1) : text};
}

unique_fd accept_connection(int listener) {
  return unique_fd{accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
}

ssize_t send_parts(int socket, std::span<const iovec> parts, int passed) {
  if (parts.size() == 1 && passed < 0)
    return send(socket, parts[0].iov_base, parts[0].iov_len, MSG_DONTWAIT | MSG_NOSIGNAL);
  msghdr message{.msg_iov = const_cast<iovec*>(parts.data()), .msg_iovlen = parts.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof passed)> control{};
  if (passed >= 0) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    auto* rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof passed);
    std::memcpy(CMSG_DATA(rights), &passed, sizeof passed);
  }
  return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

last_write last_write_of(int socket) {
  int unacknowledged = 0;
  tcp_info info{};
  socklen_t size = sizeof info;
  // After a retransmission, a reset may answer the copy of bytes that were read.
  if (ioctl(socket, SIOCOUTQ, &unacknowledged) != 0 || unacknowledged == 0 ||
      getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) != 0 || info.tcpi_total_retrans > 0)
    return {};
  // A peer that has closed only its output still reads, and may delay its acknowledgement.
  if (info.tcpi_state == TCP_CLOSE) return {.was_refused = true};
  return {.settles_in = std::chrono::milliseconds{(2 * info.tcpi_rtt / 1000) + 10}};
}

}  // namespace troupe::transports
