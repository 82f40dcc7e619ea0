#include "transports/io/listening_socket.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <memory>
#include <system_error>

#include "protocol/http/url.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"
#include "transports/os/files.hpp"
#include "transports/os/sockets.hpp"

namespace troupe::transports {
namespace {

bool is_loopback_address(const addrinfo& address) {
  std::array<char, NI_MAXHOST> text{};
  return getnameinfo(address.ai_addr, address.ai_addrlen, text.data(), text.size(), nullptr, 0,
                     NI_NUMERICHOST) == 0 &&
         protocol::is_loopback(text.data());
}

}  // namespace

result<listening_socket> bind_address(const std::string& address,
                                      const std::string& reason_for_loopback) {
  const auto failure = [&](errc code, const std::string& cause) {
    return error{code, "cannot listen on " + protocol::escape_line(address) + ": " + cause};
  };
  const auto colon = address.rfind(':');
  const auto port = colon == std::string::npos ? "" : address.substr(colon + 1);
  listening_socket made{{}, protocol::lower_case(address.substr(0, colon))};
  if (made.host.starts_with('[') && made.host.ends_with(']'))
    made.host = made.host.substr(1, made.host.size() - 2);
  const auto [end, wrong] = std::from_chars(port.data(), port.data() + port.size(), made.port);
  if (made.host.empty() || wrong != std::errc{} || end != port.data() + port.size() ||
      made.host.find('/') != std::string::npos)
    return failure(errc::usage, "an address is HOST:PORT, such as 127.0.0.1:8080");

  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(made.host.c_str(), port.c_str(), &wanted, &found); code != 0)
    return failure(errc::usage, gai_strerror(code));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned{found, freeaddrinfo};
  // Every client tries a name's IPv4 address, but not every client tries its IPv6 address.
  const auto* chosen = found;
  for (const auto* next = found; next != nullptr && chosen->ai_family != AF_INET;
       next = next->ai_next)
    if (next->ai_family == AF_INET) chosen = next;
  made.loopback = is_loopback_address(*chosen);
  if (!reason_for_loopback.empty() && !made.loopback)
    return failure(errc::denied, reason_for_loopback + ", only a loopback address is allowed");

  made.socket = listen_on(chosen->ai_addr, chosen->ai_addrlen);
  if (!made.socket) return failure(errc::usage, std::generic_category().message(errno));
  made.port = local_port(made.socket.get());
  return made;
}

result<unique_fd> borrow_descriptor(int fd, int mode) {
  struct stat kind {};
  unique_fd copy{fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
  if (!copy || fstat(fd, &kind) != 0)
    return error{errc::usage, "cannot use descriptor " + std::to_string(fd) + ": " +
                                  std::generic_category().message(errno)};
  // Each call on a socket passes `MSG_DONTWAIT`, and a file never blocks.
  if (S_ISSOCK(kind.st_mode) || S_ISREG(kind.st_mode)) return copy;
  if (auto own = reopen_descriptor(fd, mode | O_NONBLOCK)) return own;
  fcntl(copy.get(), F_SETFL, fcntl(copy.get(), F_GETFL) | O_NONBLOCK);
  return copy;
}

}  // namespace troupe::transports
