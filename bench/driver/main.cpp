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
  --ca-file FILE     use TLS, and trust these certificates
  --modern           speak 2026-07-28 in place of 2025-11-25
  --list             ask for the tool list in place of each call, and expect --min-tools in it
  --pid PID          report this process's CPU per call (stdio: the child's)
)";

/// Set by SIGUSR1, which ends the run as its deadline does.
volatile std::sig_atomic_t stop_sending = 0;

/// Waits for one request's raw result; empty on failure.
std::string ask(client& server, std::string_view method, std::string_view members) {
  std::string result;
  server.on_reply = [&](long, std::string_view reply, double) { result = member(reply, "result"); };
  server.request(method, members);
  while (server.pending() > 0) server.pump();
  return result;
}

bool handshake(client& server) {
  if (!server.open()) return false;
  if (server.is_modern()) return !ask(server, "server/discover", "").empty();
  const auto result = ask(server, "initialize",
                          R"("protocolVersion":"2025-11-25","capabilities":{},)"
                          R"("clientInfo":{"name":"bench-driver","version":"1"})");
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
  std::string members;
  for (int pages = 0; pages < max_pages; ++pages) {
    const auto page = ask(server, "tools/list", members);
    scan::items tools(member(page, "tools"));
    for (std::string_view tool; !(tool = tools.next()).empty(); ++search.listed) {
      const auto name = unquote(member(tool, "name"));
      if (search.found.empty() && name.ends_with(suffix)) search.found = name;
    }
    const auto cursor = member(page, "nextCursor");
    if (!cursor.starts_with('"')) break;
    members.assign(R"("cursor":)").append(cursor);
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

/// Keeps the workload's number of requests in flight, each of which `send` makes.
template <class Send>
void keep_busy(client& server, const workload& load, long requests, tally& score, Send send) {
  for (const double deadline = now() + load.seconds;; server.pump()) {
    const bool in_time = stop_sending == 0 && now() < deadline;
    for (long room = load.in_flight - server.pending(); in_time && room > 0 && requests > 0;
         --room, --requests)
      send();
    if (server.pending() == 0) break;
  }
  for (long strays = server.take_strays(); strays > 0; --strays) score.fail("stray reply");
}

void make_calls(client& server, const workload& load, const std::string& tool, long calls,
                tally& score) {
  server.on_reply = [&](long id, std::string_view reply, double seconds) {
    const auto result = member(reply, "result");
    result.empty() ? score.fail(reply) : score.record(id, result, seconds);
  };
  std::string members;
  keep_busy(server, load, calls, score, [&] {
    members.assign(R"("name":")").append(tool).append(R"(","arguments":)");
    score.append_arguments(server.next_id(), members);
    server.request("tools/call", members, tool);
  });
}

void make_listings(client& server, const workload& load, long listings, tally& score) {
  server.on_reply = [&](long, std::string_view reply, double seconds) {
    long listed = 0;
    for (scan::items tools(member(member(reply, "result"), "tools")); !tools.next().empty();)
      ++listed;
    listed < load.min_tools ? score.fail(reply) : score.pass(seconds);
  };
  keep_busy(server, load, listings, score, [&] { server.request("tools/list", ""); });
}

int run(char** argv) {
  endpoint address;
  long http_port = 0;
  long sse_port = 0;
  long pid = 0;
  std::string ca_file;
  bool lists = false;
  const auto load = workload::parse(argv, {{"--http", &http_port},
                                           {"--sse", &sse_port},
                                           {"--path", &address.path},
                                           {"--token", &address.token},
                                           {"--ca-file", &ca_file},
                                           {"--modern", &address.modern},
                                           {"--list", &lists},
                                           {"--pid", &pid}});
  if ((http_port != 0) + (sse_port != 0) + !load.command.empty() != 1) {
    throw std::invalid_argument("give one of a command, --http and --sse");
  }
  address.kind = http_port ? transport::http : sse_port ? transport::sse : transport::stdio;
  address.port = http_port + sse_port;
  address.command = load.command;
  if (!ca_file.empty()) address.tls = tls_context(ca_file);

  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGUSR1, [](int) { stop_sending = 1; });
  const double started = now();
  client server{address, load.timeout};
  const auto tool = wait_for_tool(server, load);
  const ready_server ready{.process = pid != 0 ? static_cast<pid_t>(pid) : server.child(),
                           .tools = tool.listed,
                           .startup_seconds = now() - started};
  return measure(load, ready, [&](long calls, tally& score) {
    lists ? make_listings(server, load, calls, score)
          : make_calls(server, load, tool.found, calls, score);
  });
}

}  // namespace
}  // namespace troupe::bench

int main(int, char** argv) {
  using namespace troupe::bench;
  return run_benchmark(usage, [&] { return run(argv); });
}
