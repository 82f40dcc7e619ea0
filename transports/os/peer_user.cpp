#include "transports/os/peer_user.hpp"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstring>

#include "transports/os/unique_fd.hpp"

namespace troupe::transports {
namespace {

/// Writes an address as sock_diag(7) takes it, and gives its port.
in_port_t copy_endpoint(const sockaddr_storage& from, void* address) {
  if (from.ss_family == AF_INET) {
    const auto& v4 = reinterpret_cast<const sockaddr_in&>(from);
    std::memcpy(address, &v4.sin_addr, sizeof v4.sin_addr);
    return v4.sin_port;
  }
  const auto& v6 = reinterpret_cast<const sockaddr_in6&>(from);
  std::memcpy(address, &v6.sin6_addr, sizeof v6.sin6_addr);
  return v6.sin6_port;
}

}  // namespace

std::optional<uid_t> tcp_peer_user(int socket) {
  sockaddr_storage ours{}, theirs{};
  socklen_t size = sizeof ours;
  if (getsockname(socket, reinterpret_cast<sockaddr*>(&ours), &size) != 0 ||
      getpeername(socket, reinterpret_cast<sockaddr*>(&theirs), &size) != 0)
    return {};

  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } query{};
  query.header.nlmsg_len = sizeof query;
  query.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
  query.header.nlmsg_flags = NLM_F_REQUEST;
  query.body.sdiag_family = static_cast<__u8>(ours.ss_family);
  query.body.sdiag_protocol = IPPROTO_TCP;
  auto& sought = query.body.id;
  sought.idiag_sport = copy_endpoint(theirs, &sought.idiag_src);
  sought.idiag_dport = copy_endpoint(ours, &sought.idiag_dst);
  sought.idiag_cookie[0] = sought.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } answer{};
  // The kernel has answered by the time `send` returns.
  const unique_fd kernel{::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG)};
  if (send(kernel.get(), &query, sizeof query, 0) < 0 ||
      recv(kernel.get(), &answer, sizeof answer, MSG_DONTWAIT) != sizeof answer ||
      answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
    return {};
  // A closed socket has no inode and seems to be root's. For one that is gone, the kernel gives
  // whichever listens on its port.
  if (answer.body.idiag_inode == 0 || answer.body.id.idiag_dport != sought.idiag_dport) return {};
  return answer.body.idiag_uid;
}

}  // namespace troupe::transports
