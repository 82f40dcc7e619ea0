// usage: bench-pty-relay PORT
// The floor for a key's echo: runs Bash on a PTY, and only copies bytes between that and a TCP
// connection to this port of the loopback address.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pty.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <string>

int main(int count, char** words) {
  if (count != 2) return 2;
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(static_cast<std::uint16_t>(std::stoi(words[1]))),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int enabled = 1;
  if (connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled) != 0)
    return 1;
  int master = -1;
  const auto shell = forkpty(&master, nullptr, nullptr, nullptr);
  if (shell == 0) execlp("bash", "bash", nullptr);
  if (shell <= 0) return 1;
  std::array<pollfd, 2> ends{{{client, POLLIN, 0}, {master, POLLIN, 0}}};
  std::array<char, 4096> bytes{};
  while (poll(ends.data(), ends.size(), -1) > 0) {
    const bool is_key = ends[0].revents != 0;
    const auto size = read(is_key ? client : master, bytes.data(), bytes.size());
    if (size <= 0 ||
        write(is_key ? master : client, bytes.data(), static_cast<std::size_t>(size)) != size)
      break;
  }
}
