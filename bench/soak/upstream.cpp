// The soak's MCP server, of either era, on stdio or over HTTP. It starts at once and costs next to
// nothing. `echo` and `write` return their text. `write` first appends its serial number to the
// journal, which outlives a SIGKILL. It ends with its input.

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <strings.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <iostream>
#include <map>
#include <string>
#include <system_error>

#include "bench/common/clocks.hpp"
#include "bench/common/flags.hpp"
#include "bench/common/line_splitter.hpp"
#include "bench/common/scan.hpp"

namespace troupe::bench {
namespace {

using scan::member;
using scan::unquote;

/// Some answers come late, so that they change their order and a kill finds calls under way.
constexpr unsigned late_one_in = 16;
constexpr double late_seconds = 0.03;

int checked(int outcome, const char* what) {
  if (outcome < 0) throw std::system_error(errno, std::generic_category(), what);
  return outcome;
}

/// A peer that has gone is noticed by the next read.
void write_all(int fd, std::string_view data) {
  for (ssize_t count = 0; !data.empty() && (count = write(fd, data.data(), data.size())) > 0;)
    data.remove_prefix(count);
}

/// The number in a header; 0 if there is none.
std::size_t header_number(const std::string& head, const char* name) {
  const char* found = strcasestr(head.c_str(), name);
  return found == nullptr ? 0 : std::strtoul(found + std::strlen(name), nullptr, 10);
}

class upstream {
 public:
  upstream(bool modern, const std::string& journal)
      : modern_(modern), journal_(checked(open(journal.c_str(), O_WRONLY | O_APPEND), "journal")) {
    watch(STDIN_FILENO);
  }

  /// Gives the port that it got.
  int listen_on(long port) {
    listener_ = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
    const int on = 1;
    setsockopt(listener_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(listener_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    sockaddr_in address{AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    checked(bind(listener_, reinterpret_cast<sockaddr*>(&address), size), "bind");
    checked(listen(listener_, SOMAXCONN), "listen");
    checked(getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
    watch(listener_);
    return ntohs(address.sin_port);
  }

  void run() {
    for (std::array<epoll_event, 64> ready{};;) {
      const int count = epoll_wait(poller_, ready.data(), ready.size(), late_.empty() ? -1 : 5);
      for (int index = 0; index < count; ++index)
        if (!on_ready(ready.at(index).data.fd)) return;
      for (; !late_.empty() && late_.front().due <= now(); late_.pop_front())
        if (late_.front().to >= 0) write_all(late_.front().to, late_.front().bytes);
    }
  }

 private:
  struct late_answer {
    double due;
    int to;
    std::string bytes;
  };

  void watch(int fd) const {
    epoll_event event{EPOLLIN, {.fd = fd}};
    checked(epoll_ctl(poller_, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
  }

  /// False at the end of input.
  bool on_ready(int fd) {
    if (fd == listener_) {
      if (const int accepted = accept(fd, nullptr, nullptr); accepted >= 0) watch(accepted);
      return true;
    }
    const auto size = read(fd, chunk_.data(), chunk_.size());
    if (size <= 0) {
      for (auto& answer : late_) answer.to = answer.to == fd ? -1 : answer.to;
      requests_.erase(fd);
      close(fd);
      return fd != STDIN_FILENO;
    }
    const std::string_view bytes{chunk_.data(), static_cast<std::size_t>(size)};
    if (fd != STDIN_FILENO) {
      on_request_part(fd, requests_[fd].append(bytes));
      return true;
    }
    lines_.feed(bytes, [this](std::string_view line) {
      if (auto reply = reply_to(line); !reply.empty())
        send(STDOUT_FILENO, std::move(reply += '\n'));
    });
    return true;
  }

  void on_request_part(int fd, std::string& request) {
    const auto end = request.find("\r\n\r\n");
    if (end == std::string::npos) return;
    const auto head = request.substr(0, end + 4);
    if (request.size() < head.size() + header_number(head, "\ncontent-length:")) return;
    // A restart loses the sessions.
    const auto session = header_number(head, "\nmcp-session-id:");
    const bool expired = session != 0 && session != own_session_;
    const bool taken = head.starts_with("POST") && !expired;
    const auto body = taken ? reply_to(std::string_view{request}.substr(head.size())) : "";
    std::string response = "HTTP/1.1 ";
    if (taken)
      response += body.empty() ? "202 Accepted" : "200 OK\r\nContent-Type: application/json";
    else
      response += expired ? "404 Not Found" : "405 Method Not Allowed";
    if (!modern_) response += "\r\nMcp-Session-Id: " + std::to_string(own_session_);
    request.clear();
    send(fd, response + "\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body);
  }

  void send(int fd, std::string bytes) {
    if (++sent_ % late_one_in != 0) return write_all(fd, bytes);
    late_.push_back({now() + late_seconds, fd, std::move(bytes)});
  }

  /// Empty for a notification.
  std::string reply_to(std::string_view message) const {
    const auto id = member(message, "id");
    if (id.empty()) return {};
    const auto reply = R"({"jsonrpc":"2.0","id":)" + std::string{id};
    const auto members = result_of(unquote(member(message, "method")), member(message, "params"));
    if (members.empty()) return reply + R"(,"error":{"code":-32601,"message":"Method not found"}})";
    return reply + R"(,"result":{)" + (modern_ ? R"("resultType":"complete",)" : "") + members +
           "}}";
  }

  std::string result_of(std::string_view method, std::string_view params) const {
    if (method == "tools/call") {
      const auto arguments = member(params, "arguments");
      if (unquote(member(params, "name")) == "write") {
        const auto serial =
            static_cast<std::uint32_t>(std::stoul(std::string{member(arguments, "serial")}));
        checked(static_cast<int>(write(journal_, &serial, sizeof serial)), "journal");
      }
      return R"("content":[{"type":"text","text":)" + std::string{member(arguments, "text")} + "}]";
    }
    const std::string lifetime = modern_ ? R"("ttlMs":0,"cacheScope":"private",)" : "";
    if (method == "tools/list")
      return lifetime + R"("tools":[{"name":"write","inputSchema":{"type":"object"}},)"
                        R"({"name":"echo","inputSchema":{"type":"object"},)"
                        R"("annotations":{"readOnlyHint":true}}])";
    if (method != (modern_ ? "server/discover" : "initialize")) return {};
    return lifetime + R"("capabilities":{"tools":{}},)" +
           (modern_ ? R"("supportedVersions":["2026-07-28"])"
                    : R"("protocolVersion":"2025-11-25","serverInfo":{"name":"s","version":"1"})");
  }

  bool modern_;
  int journal_;
  int poller_ = checked(epoll_create1(0), "epoll_create1");
  int listener_ = -1;
  std::size_t own_session_ = getpid();
  unsigned sent_ = 0;
  std::array<char, std::size_t{64} << 10> chunk_{};
  line_splitter lines_;
  std::map<int, std::string> requests_;
  std::deque<late_answer> late_;
};

}  // namespace
}  // namespace troupe::bench

int main(int, char** argv) try {
  using namespace troupe::bench;
  bool modern = false;
  long port = -1;
  std::string journal;
  parse_flags(argv, {{"--modern", &modern}, {"--http", &port}, {"--journal", &journal}});
  std::signal(SIGPIPE, SIG_IGN);
  upstream server{modern, journal};
  if (port >= 0) std::cout << server.listen_on(port) << '\n' << std::flush;
  server.run();
} catch (const std::exception& failure) {
  std::cerr << failure.what()
            << "\nusage: bench-upstream --journal FILE [--modern] [--http PORT]\n";
  return 2;
}
