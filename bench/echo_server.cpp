// A stdio MCP server (revision 2025-11-25) that costs next to nothing, so that a benchmark
// measures whatever stands in front of it. `echo {text}` returns the text, and `blob {bytes}` that
// many bytes.

#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <stdexcept>
#include <string>

#include "bench/common/flags.hpp"
#include "bench/common/line_splitter.hpp"
#include "bench/common/scan.hpp"

namespace troupe::bench {
namespace {

using scan::member;
using scan::unquote;

constexpr size_t max_blob_bytes = size_t{256} << 20;

template <class... Parts>
void put(std::string& out, const Parts&... parts) {
  (out.append(parts), ...);
}

std::string tool_list(long extra) {
  std::string list = R"({"tools":[)";
  auto add = [&](std::string_view name, std::string_view about, std::string_view argument,
                 std::string_view type) {
    put(list, R"({"name":")", name, R"(","description":")", about,
        R"(","inputSchema":{"type":"object","properties":{")", argument, R"(":{"type":")", type,
        R"("}}}},)");
  };
  add("echo", "Returns its text.", "text", "string");
  add("blob", "Returns that many bytes of text.", "bytes", "integer");
  for (long i = 0; i < extra; ++i)
    add("dummy_" + std::to_string(i), "Only here to be listed.", "text", "string");
  list.back() = ']';
  return list + '}';
}

/// Appends the "result" or "error" member of the reply to tools/call.
void call_tool(std::string_view params, std::string& out) {
  const std::string_view name = unquote(member(params, "name")),
                         arguments = member(params, "arguments");
  constexpr std::string_view open = R"("result":{"content":[{"type":"text","text":")",
                             close = R"("}]})";
  // The text is still escaped, so it goes back as it came.
  if (name == "echo") return put(out, open, unquote(member(arguments, "text")), close);
  if (name == "blob") {
    const std::string_view digits = member(arguments, "bytes");
    size_t bytes = 0;
    if (std::from_chars(digits.begin(), digits.end(), bytes).ec == std::errc{} &&
        bytes <= max_blob_bytes) {
      out.append(open).append(bytes, 'x').append(close);
      return;
    }
  }
  put(out, R"("error":{"code":-32602,"message":"Unknown tool or bad arguments"})");
}

void answer(std::string_view line, std::string_view tools, std::string& out) {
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
    call_tool(params, out);
  } else if (method == "tools/list") {
    put(out, R"("result":)", tools);
  } else if (method == "ping") {
    put(out, R"("result":{})");
  } else if (method == "initialize") {
    // Older clients get their own revision back: nothing served here differs between them.
    std::string_view version = unquote(member(params, "protocolVersion"));
    if (version != "2024-11-05" && version != "2025-03-26" && version != "2025-06-18")
      version = "2025-11-25";
    put(out, R"("result":{"protocolVersion":")", version,
        R"(","capabilities":{"tools":{}},"serverInfo":{"name":"echo_server","version":"1"}})");
  } else {
    put(out, R"("error":{"code":-32601,"message":"Method not found"})");
  }
  put(out, "}\n");
}

bool write_all(std::string_view data) {
  while (!data.empty()) {
    const ssize_t n = write(STDOUT_FILENO, data.data(), data.size());
    if (n < 0 && errno != EINTR) return false;
    if (n > 0) data.remove_prefix(static_cast<size_t>(n));
  }
  return true;
}

int serve(std::string_view tools) {
  static char chunk[1 << 16];
  line_splitter lines;
  std::string out;
  for (ssize_t n; (n = read(STDIN_FILENO, chunk, sizeof chunk)) != 0; out.clear()) {
    if (n < 0 && errno == EINTR) continue;
    if (n < 0) return 1;
    // One write for each read: replies to pipelined requests leave together.
    lines.feed({chunk, static_cast<size_t>(n)},
               [&](std::string_view line) { answer(line, tools, out); });
    if (!write_all(out)) return 1;
  }
  return 0;
}

}  // namespace
}  // namespace troupe::bench

int main(int, char** argv) {
  using namespace troupe::bench;
  long dummy_tools = 0;
  try {
    parse_flags(argv, {{"--tools", &dummy_tools}});
  } catch (const std::invalid_argument& mistake) {
    std::fprintf(stderr, "%s\nusage: bench-echo-server [--tools DUMMIES]\n", mistake.what());
    return 2;
  }
  return serve(tool_list(dummy_tools));
}
