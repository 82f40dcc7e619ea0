// A closed-loop MCP load driver that verifies every reply. Talking straight to the echo server, it
// is the floor that Troupe is measured against.

#include <unistd.h>

#include <csignal>
#include <stdexcept>

#include "bench/common/clocks.hpp"
#include "bench/common/report.hpp"
#include "bench/common/scan.hpp"
#include "bench/driver/client.hpp"

namespace troupe::bench {
namespace {

using scan::member;
using scan::unquote;

constexpr std::string_view usage = R"(usage: bench-driver [options] -- COMMAND...    stdio
       bench-driver [options] --http PORT      Streamable HTTP on 127.0.0.1
       bench-driver [options] --sse PORT       legacy HTTP+SSE on 127.0.0.1
  --path PATH (/mcp) --token BEARER
  --pid PID          report this process's CPU per call (stdio: the child's)
)";

/// Waits for one request's raw result; empty on failure.
std::string ask(client& server, std::string_view method, std::string_view params) {
  std::string result;
  server.on_reply = [&](long, std::string_view reply, double) { result = member(reply, "result"); };
  server.request(method, params);
  while (server.pending() > 0) server.pump();
  return result;
}

bool handshake(client& server) {
  if (!server.open()) return false;
  const auto result = ask(server, "initialize",
                          R"({"protocolVersion":"2025-11-25","capabilities":{},)"
                          R"("clientInfo":{"name":"bench-driver","version":"1"}})");
  if (result.empty()) return false;
  server.set_protocol_version(unquote(member(result, "protocolVersion")));
  server.notify("notifications/initialized");
  return true;
}

struct tool_search {
  std::string found;
  long listed = 0;
};

/// Reads every page of the tool list, for the first name that ends in `suffix`.
tool_search find_tool(client& server, std::string_view suffix) {
  constexpr int max_pages = 10'000;
  tool_search search;
  std::string params = "{}";
  for (int pages = 0; pages < max_pages; ++pages) {
    const auto page = ask(server, "tools/list", params);
    scan::items tools(member(page, "tools"));
    for (std::string_view tool; !(tool = tools.next()).empty(); ++search.listed) {
      const auto name = unquote(member(tool, "name"));
      if (search.found.empty() && name.ends_with(suffix)) search.found = name;
    }
    const auto cursor = member(page, "nextCursor");
    if (!cursor.starts_with('"')) break;
    params.assign(R"({"cursor":)").append(cursor) += '}';
  }
  return search;
}

/// Retries both steps, as a gateway may still be starting or connecting to its own servers.
tool_search wait_for_tool(client& server, const workload& load) {
  const double deadline = now() + load.timeout;
  for (bool connected = false;; usleep(5000)) {
    connected = connected || handshake(server);
    if (connected) {
      auto search = find_tool(server, load.tool_suffix());
      if (!search.found.empty() && search.listed >= load.min_tools) return search;
    }
    if (now() > deadline || (!connected && !load.command.empty())) {
      throw std::runtime_error(connected ? "tool not listed" : "no handshake");
    }
  }
}

void make_calls(client& server, const workload& load, const std::string& tool, long calls,
                tally& score) {
  server.on_reply = [&](long id, std::string_view reply, double seconds) {
    const auto result = member(reply, "result");
    result.empty() ? score.fail(reply) : score.record(id, result, seconds);
  };
  const double deadline = now() + load.seconds;
  for (std::string params;; server.pump()) {
    for (; calls > 0 && server.pending() < load.in_flight && now() < deadline; --calls) {
      params.assign(R"({"name":")").append(tool).append(R"(","arguments":)");
      score.append_arguments(server.next_id(), params);
      server.request("tools/call", params += '}');
    }
    if (server.pending() == 0) break;
  }
  for (long strays = server.take_strays(); strays > 0; --strays) score.fail("stray reply");
}

int run(char** argv) {
  endpoint address;
  long http_port = 0;
  long sse_port = 0;
  long pid = 0;
  const auto load = workload::parse(argv, {{"--http", &http_port},
                                           {"--sse", &sse_port},
                                           {"--path", &address.path},
                                           {"--token", &address.token},
                                           {"--pid", &pid}});
  if ((http_port != 0) + (sse_port != 0) + !load.command.empty() != 1) {
    throw std::invalid_argument("give one of a command, --http and --sse");
  }
  address.kind = http_port ? transport::http : sse_port ? transport::sse : transport::stdio;
  address.port = http_port + sse_port;
  address.command = load.command;
  if (address.port > 65'535) throw std::invalid_argument("the port is above 65535");

  std::signal(SIGPIPE, SIG_IGN);
  const double started = now();
  client server{address, load.timeout};
  const auto tool = wait_for_tool(server, load);
  const ready_server ready{.process = pid != 0 ? static_cast<pid_t>(pid) : server.child(),
                           .tools = tool.listed,
                           .startup_seconds = now() - started};
  return measure(load, ready, [&](long calls, tally& score) {
    make_calls(server, load, tool.found, calls, score);
  });
}

}  // namespace
}  // namespace troupe::bench

int main(int, char** argv) {
  using namespace troupe::bench;
  return run_benchmark(usage, [&] { return run(argv); });
}
