// The driver's workload, through Troupe's public API.

#include <algorithm>
#include <chrono>
#include <stdexcept>

#include "bench/common/clocks.hpp"
#include "bench/common/report.hpp"
#include "bench/library/caller.hpp"
#include "bench/library/sharing_host.hpp"
#include "bench/library/small_cluster.hpp"

namespace troupe::bench {
namespace {

constexpr std::string_view usage = R"(usage: bench-library [options] -- COMMAND...
       bench-library [options] --url URL [--ca-file FILE]
  --threads MODE     where actors run: on the "reactor" thread (default), or CAF's "sharing" pool
  --wait HOW         "get" (default with one call in flight) or "then"
  --node             call through a cluster's node; the peer whose CPU counts is the coordinator
)";

struct options {
  std::string threads = "reactor";
  std::string wait;
  bool through_node = false;
  std::string url;
  std::string ca_file;
  workload load;
};

options parse_options(char** argv) {
  options chosen;
  chosen.load = workload::parse(argv, {{"--threads", &chosen.threads},
                                       {"--wait", &chosen.wait},
                                       {"--node", &chosen.through_node},
                                       {"--url", &chosen.url},
                                       {"--ca-file", &chosen.ca_file}});
  const bool sequential = chosen.load.in_flight == 1;
  if (chosen.wait.empty()) chosen.wait = sequential ? "get" : "then";
  if (chosen.load.command.empty() == chosen.url.empty()) {
    throw std::invalid_argument("give either the server's command or its URL");
  }
  if (chosen.threads != "reactor" && chosen.threads != "sharing") {
    throw std::invalid_argument("--threads is reactor or sharing");
  }
  if (chosen.through_node && (chosen.threads != "reactor" || !chosen.url.empty())) {
    throw std::invalid_argument("--node goes with neither --threads nor --url");
  }
  if (chosen.wait != "then" && (chosen.wait != "get" || !sequential)) {
    throw std::invalid_argument("--wait is then, or get with one call in flight");
  }
  return chosen;
}

config configuration_for(const options& chosen) {
  const workload& load = chosen.load;
  config configuration;
  auto& server = configuration.servers.emplace_back();
  server.name = "bench";
  server.transport = chosen.url.empty() ? transport_kind::stdio : transport_kind::http;
  server.url = chosen.url;
  server.ca_file = chosen.ca_file;
  if (!load.command.empty()) {
    server.command = load.command.front();
    server.args = {load.command.begin() + 1, load.command.end()};
  }
  const auto timeout = std::chrono::ceil<milliseconds>(std::chrono::duration<double>{load.timeout});
  configuration.settings.startup_timeout = timeout;
  configuration.settings.tool_timeout = timeout;
  return configuration;
}

std::vector<tool> wait_for_tools(host& runtime, const scope& view) {
  runtime.wait_ready({.wait_for_retries = false}).get().value();
  const auto server = runtime.servers().get().value().at(0);
  if (server.error) throw std::runtime_error(server.error->message);
  return view.tools();
}

int run_on(host& runtime, const options& chosen, double started, pid_t coordinator = 0) {
  const workload& load = chosen.load;
  const auto view = runtime.open_scope("bench");
  const auto tools = wait_for_tools(runtime, view);
  const ready_server ready{
      .process = coordinator, .tools = std::ssize(tools), .startup_seconds = now() - started};
  const auto found = std::ranges::find_if(
      tools, [&](const tool& each) { return each.own_name.ends_with(load.tool_suffix()); });
  if (found == tools.end() || ready.tools < load.min_tools) {
    throw std::runtime_error("tool not listed");
  }

  caller calls{runtime, view, found->name, load};
  return measure(load, ready, [&](long count, tally& score) {
    chosen.wait == "get" ? calls.call_and_wait(count, score)
                         : calls.call_from_callbacks(count, score);
  });
}

int run(const options& chosen) {
  auto body = [&, started = now()](host& runtime) { return run_on(runtime, chosen, started); };
  if (chosen.threads == "sharing") return with_sharing_host(configuration_for(chosen), body);
  if (chosen.through_node) {
    const small_cluster members{configuration_for(chosen)};
    auto joined = members.join();
    return run_on(joined, chosen, now(), members.coordinator());
  }
  host runtime{configuration_for(chosen)};
  return body(runtime);
}

}  // namespace
}  // namespace troupe::bench

int main(int, char** argv) {
  using namespace troupe::bench;
  return run_benchmark(usage, [&] { return run(parse_options(argv)); });
}
