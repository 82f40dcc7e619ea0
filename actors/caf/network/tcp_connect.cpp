#include "actors/caf/network/tcp_connect.hpp"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "protocol/text/text.hpp"

namespace troupe::network {
namespace {

result<transports::unique_fd> connect_to(const addrinfo& address,
                                         const deadline_socket_waiter& wait) {
  transports::unique_fd made{
      socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  int failure = made && connect(made.get(), address.ai_addr, address.ai_addrlen) == 0 ? 0 : errno;
  if (failure == EINPROGRESS) {
    if (const auto ready = wait.until(made.get(), POLLOUT); !ready) return ready.error();
    socklen_t size = sizeof failure;
    getsockopt(made.get(), SOL_SOCKET, SO_ERROR, &failure, &size);
  }
  if (failure != 0) return error{errc::unreachable, std::generic_category().message(failure)};
  return made;
}

}  // namespace

result<void> deadline_socket_waiter::until(int socket, short event) const {
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(end_ - std::chrono::steady_clock::now());
  std::array<pollfd, 2> watched{{{socket, event, 0}, {cancelled_, POLLIN, 0}}};
  if (left.count() > 0)
    poll(watched.data(), watched.size(), static_cast<int>(std::min<long>(left.count(), INT32_MAX)));
  if (watched[0].revents != 0 && watched[1].revents == 0) return {};
  return error{errc::unreachable, "no answer within " + protocol::describe(limit_)};
}

result<transports::unique_fd> connect_within(const protocol::host_and_port& address,
                                             std::chrono::milliseconds limit, int cancelled) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code =
          getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &wanted, &found);
      code != 0)
    return error{errc::unreachable, gai_strerror(code)};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> all{found, freeaddrinfo};
  for (const auto* next = found;; next = next->ai_next)
    if (auto made = connect_to(*next, {limit, cancelled}); made || next->ai_next == nullptr)
      return made;
}

}  // namespace troupe::network
