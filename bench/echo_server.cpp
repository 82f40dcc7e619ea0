// An MCP server that costs next to nothing, so that a benchmark measures whatever stands in front
// of it. `echo {text}` returns the text, and `blob {bytes}` that many bytes.

#include <netinet/tcp.h>
#include <strings.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <unordered_map>

#include "bench/common/flags.hpp"
#include "bench/common/line_splitter.hpp"
#include "bench/common/loopback.hpp"
#include "bench/common/scan.hpp"

namespace troupe::bench {
namespace {

using scan::member;
using scan::unquote;

constexpr const char* usage = R"(usage: bench-echo-server [options]
  --http PORT        Streamable HTTP on 127.0.0.1, without sessions, in place of stdio
  --modern           speak 2026-07-28 in place of 2025-11-25
  --tools N          also list N dummy tools
  --description N    pad each dummy's description to N bytes
  --resources N      have N resources that each hold their URI; not with --modern, and to
                     subscribe to them, not with --http
)";

constexpr size_t max_blob_bytes = size_t{256} << 20;

template <class... Parts>
void put(std::string& out, const Parts&... parts) {
  (out.append(parts), ...);
}

/// The parts of replies that are the same for every request.
struct replies {
  bool modern = false;
  /// Opens a result, up to its first member of substance.
  std::string_view result;
  std::string tools;
  long resources = 0;
};

constexpr std::string_view uncached = R"("ttlMs":0,"cacheScope":"private",)";

std::string tool_list(long dummies, size_t description_bytes) {
  std::string list = R"("tools":[)";
  auto add = [&](std::string_view name, std::string_view about, std::string_view argument,
                 std::string_view type) {
    put(list, R"({"name":")", name, R"(","description":")", about,
        R"(","inputSchema":{"type":"object","properties":{")", argument, R"(":{"type":")", type,
        R"("}}}},)");
  };
  add("echo", "Returns its text.", "text", "string");
  add("blob", "Returns that many bytes of text.", "bytes", "integer");
  std::string about = "Only here to be listed.";
  if (about.size() < description_bytes) about.resize(description_bytes, '.');
  for (long i = 0; i < dummies; ++i) add("dummy_" + std::to_string(i), about, "text", "string");
  list.back() = ']';
  return list + '}';
}

void list_resources(long count, std::string& out) {
  put(out, R"("result":{"resources":[)");
  for (long i = 0; i < count; ++i)
    put(out, i == 0 ? "" : ",", R"({"name":"item","uri":"item:)", std::to_string(i), "\"}");
  put(out, "]}");
}

/// Appends the "result" or "error" member of the reply to tools/call.
void call_tool(std::string_view params, const replies& fixed, std::string& out) {
  const std::string_view name = unquote(member(params, "name")),
                         arguments = member(params, "arguments");
  constexpr std::string_view open = R"("content":[{"type":"text","text":")", close = R"("}]})";
  // The text is still escaped, so it goes back as it came.
  if (name == "echo")
    return put(out, fixed.result, open, unquote(member(arguments, "text")), close);
  if (name == "blob") {
    const std::string_view digits = member(arguments, "bytes");
    size_t bytes = 0;
    if (std::from_chars(digits.begin(), digits.end(), bytes).ec == std::errc{} &&
        bytes <= max_blob_bytes) {
      out.append(fixed.result).append(open).append(bytes, 'x').append(close);
      return;
    }
  }
  put(out, R"("error":{"code":-32602,"message":"Unknown tool or bad arguments"})");
}

void answer(std::string_view line, const replies& fixed, std::string& out) {
  std::string_view id, method, params;
  scan::items entries(line);
  for (std::string_view key; !(key = unquote(entries.next())).empty();) {
    const std::string_view value = entries.next();
    if (key == "id") id = value;
    if (key == "method") method = unquote(value);
    if (key == "params") params = value;
  }
  if (id.empty() || method.empty()) return;  // A notification or a response.

  put(out, R"({"jsonrpc":"2.0","id":)", id, ",");
  if (method == "tools/call") {
    call_tool(params, fixed, out);
  } else if (method == "tools/list") {
    put(out, fixed.result, fixed.modern ? uncached : "", fixed.tools);
  } else if (method == "server/discover" && fixed.modern) {
    put(out, fixed.result, uncached,
        R"("supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},"_meta":{)"
        R"("io.modelcontextprotocol/serverInfo":{"name":"echo_server","version":"1"}}})");
  } else if (method == "resources/list") {
    list_resources(fixed.resources, out);
  } else if (method == "resources/read") {
    const auto uri = member(params, "uri");
    put(out, R"("result":{"contents":[{"uri":)", uri, R"(,"text":)", uri, "}]}");
  } else if (method == "resources/subscribe") {
    // An update at once lets a client see that its subscription has arrived.
    put(out, R"("result":{}})", "\n",
        R"({"jsonrpc":"2.0","method":"notifications/resources/updated",)", R"("params":{"uri":)",
        member(params, "uri"), "}");
  } else if ((method == "ping" || method == "resources/unsubscribe") && !fixed.modern) {
    put(out, R"("result":{})");
  } else if (method == "initialize" && !fixed.modern) {
    // Older clients get their own revision back: nothing served here differs between them.
    std::string_view version = unquote(member(params, "protocolVersion"));
    if (version != "2024-11-05" && version != "2025-03-26" && version != "2025-06-18")
      version = "2025-11-25";
    put(out, R"("result":{"protocolVersion":")", version, R"(","capabilities":{"tools":{})",
        fixed.resources > 0 ? R"(,"resources":{"subscribe":true})" : "",
        R"(},"serverInfo":{"name":"echo_server","version":"1"}})");
  } else {
    put(out, R"("error":{"code":-32601,"message":"Method not found"})");
  }
  put(out, "}\n");
}

bool write_all(int to, std::string_view data) {
  while (!data.empty()) {
    const ssize_t n = write(to, data.data(), data.size());
    if (n < 0 && errno != EINTR) return false;
    if (n > 0) data.remove_prefix(static_cast<size_t>(n));
  }
  return true;
}

int serve_stdio(const replies& fixed) {
  static char chunk[1 << 16];
  line_splitter lines;
  std::string out;
  for (ssize_t n; (n = read(STDIN_FILENO, chunk, sizeof chunk)) != 0; out.clear()) {
    if (n < 0 && errno == EINTR) continue;
    if (n < 0) return 1;
    // One write for each read: replies to pipelined requests leave together.
    lines.feed({chunk, static_cast<size_t>(n)},
               [&](std::string_view line) { answer(line, fixed, out); });
    if (!write_all(STDOUT_FILENO, out)) return 1;
  }
  return 0;
}

size_t content_length(std::string_view head) {
  constexpr std::string_view name = "\ncontent-length:";
  for (size_t at = 0; (at = head.find('\n', at + 1)) < head.size();) {
    if (head.size() - at > name.size() && strncasecmp(&head[at], name.data(), name.size()) == 0)
      return std::strtoul(&head[at + name.size()], nullptr, 10);
  }
  return 0;
}

/// Answers the whole requests at the start of `in`, and gives the rest.
std::string_view answer_requests(std::string_view in, const replies& fixed, std::string& out) {
  static std::string body;
  for (size_t head; (head = in.find("\r\n\r\n")) != in.npos; body.clear()) {
    head += 4;
    const size_t length = content_length(in.substr(0, head));
    if (in.size() - head < length) break;
    const bool post = in.starts_with("POST ");
    if (post) answer(in.substr(head, length), fixed, body);
    const char* accepted = body.empty() ? "202 Accepted" : "200 OK";
    put(out, "HTTP/1.1 ", post ? accepted : "405 Method Not Allowed",
        "\r\nContent-Type: application/json\r\nContent-Length: ", std::to_string(body.size()),
        "\r\n\r\n", body);
    in.remove_prefix(head + length);
  }
  return in;
}

/// Writes block, which suits clients that always read.
int serve_http(const sockaddr_in& address, const replies& fixed) {
  std::signal(SIGPIPE, SIG_IGN);
  const int listener = socket(AF_INET, SOCK_STREAM, 0), poller = epoll_create1(0), on = 1;
  if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
      bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener, SOMAXCONN) != 0) {
    std::perror("bench-echo-server");
    return 1;
  }
  auto watch = [&](int fd) {
    epoll_event event{.events = EPOLLIN, .data = {.fd = fd}};
    epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event);
  };
  watch(listener);

  static char chunk[1 << 18];
  std::unordered_map<int, std::string> unfinished;
  std::string out;
  for (epoll_event events[128];;) {
    const int ready = epoll_wait(poller, events, std::size(events), -1);
    for (int i = 0; i < ready; ++i, out.clear()) {
      const int fd = events[i].data.fd;
      if (fd == listener) {
        watch(accept(listener, nullptr, nullptr));
        continue;
      }
      const ssize_t n = read(fd, chunk, sizeof chunk);
      if (n > 0) {
        std::string& held = unfinished[fd];
        const std::string_view data{chunk, static_cast<size_t>(n)};
        if (held.empty()) {
          held = answer_requests(data, fixed, out);
        } else {
          const size_t left = answer_requests(held.append(data), fixed, out).size();
          held.erase(0, held.size() - left);
        }
      }
      if (n <= 0 || !write_all(fd, out)) {
        unfinished.erase(fd);
        close(fd);
      }
    }
  }
}

int run(char** argv) {
  long port = 0, dummies = 0, description_bytes = 0;
  replies fixed;
  parse_flags(argv, {{"--http", &port},
                     {"--modern", &fixed.modern},
                     {"--tools", &dummies},
                     {"--resources", &fixed.resources},
                     {"--description", &description_bytes}});
  fixed.result = fixed.modern ? R"("result":{"resultType":"complete",)" : R"("result":{)";
  fixed.tools = tool_list(dummies, description_bytes);
  return port != 0 ? serve_http(loopback_address(port), fixed) : serve_stdio(fixed);
}

}  // namespace
}  // namespace troupe::bench

int main(int, char** argv) {
  using namespace troupe::bench;
  try {
    return run(argv);
  } catch (const std::invalid_argument& mistake) {
    std::fprintf(stderr, "%s\n%s", mistake.what(), usage);
    return 2;
  }
}
