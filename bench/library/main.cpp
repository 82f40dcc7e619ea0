// The driver's workload, through Troupe's public API.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <thread>

#include "bench/common/clocks.hpp"
#include "bench/common/report.hpp"
#include "bench/library/caller.hpp"
#include "bench/library/idle.hpp"
#include "bench/library/sharing_host.hpp"
#include "bench/library/small_cluster.hpp"
#include "tests/support/process_watch.hpp"

namespace troupe::bench {
namespace {

constexpr std::string_view usage = R"(usage: bench-library [options] -- COMMAND...
  --threads MODE     where actors run: on the "reactor" thread (default), or CAF's "sharing" pool
  --wait HOW         "get" (default with one call in flight) or "then"
  --node             call through a cluster's node; the peer whose CPU counts is the coordinator
  --idle S           instead, report what S seconds of idling cost, from a second after one call
)";

struct options {
  std::string threads = "reactor";
  std::string wait;
  bool through_node = false;
  double idle_seconds = 0;
  workload load;
};

options parse_options(char** argv) {
  options chosen;
  chosen.load = workload::parse(argv, {{"--threads", &chosen.threads},
                                       {"--wait", &chosen.wait},
                                       {"--node", &chosen.through_node},
                                       {"--idle", &chosen.idle_seconds}});
  const bool sequential = chosen.load.in_flight == 1;
  if (chosen.wait.empty()) chosen.wait = sequential ? "get" : "then";
  if (chosen.load.command.empty()) throw std::invalid_argument("give the server's command");
  if (chosen.threads != "reactor" && chosen.threads != "sharing") {
    throw std::invalid_argument("--threads is reactor or sharing");
  }
  if (chosen.through_node && (chosen.threads != "reactor" || chosen.idle_seconds > 0)) {
    throw std::invalid_argument("--node goes with neither --threads nor --idle");
  }
  if (chosen.wait != "then" && (chosen.wait != "get" || !sequential)) {
    throw std::invalid_argument("--wait is then, or get with one call in flight");
  }
  return chosen;
}

config configuration_for(const workload& load) {
  config configuration;
  configuration.servers.push_back({.name = "bench",
                                   .command = load.command.front(),
                                   .args = {load.command.begin() + 1, load.command.end()}});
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

int measure_idling(caller& calls, const options& chosen, pid_t keeper) {
  tally score{chosen.load};
  calls.call_and_wait(1, score);
  if (score.errors() > 0) throw std::runtime_error(score.first_error());
  std::this_thread::sleep_for(std::chrono::seconds{1});
  report_idle_cost(keeper, chosen.idle_seconds);
  return 0;
}

int run_on(host& runtime, const options& chosen, double started, pid_t coordinator = 0) {
  const workload& load = chosen.load;
  const auto view = runtime.open_scope("bench");
  const auto tools = wait_for_tools(runtime, view);
  ready_server ready{.tools = std::ssize(tools), .startup_seconds = now() - started};
  const auto found = std::ranges::find_if(
      tools, [&](const tool& each) { return each.own_name.ends_with(load.tool_suffix()); });
  if (found == tools.end() || ready.tools < load.min_tools) {
    throw std::runtime_error("tool not listed");
  }
  const auto processes = test::descendants(getpid());
  if (processes.size() < 2) throw std::runtime_error("found no keeper with a server below it");
  const pid_t keeper = processes[0];
  ready.process = coordinator != 0 ? coordinator : processes[1];

  caller calls{runtime, view, found->name, load};
  if (chosen.idle_seconds > 0) return measure_idling(calls, chosen, keeper);
  return measure(load, ready, [&](long count, tally& score) {
    chosen.wait == "get" ? calls.call_and_wait(count, score)
                         : calls.call_from_callbacks(count, score);
  });
}

int run(const options& chosen) {
  auto body = [&, started = now()](host& runtime) { return run_on(runtime, chosen, started); };
  if (chosen.threads == "sharing") return with_sharing_host(configuration_for(chosen.load), body);
  if (chosen.through_node) {
    const small_cluster members{configuration_for(chosen.load)};
    auto joined = members.join();
    return run_on(joined, chosen, now(), members.coordinator());
  }
  host runtime{configuration_for(chosen.load)};
  return body(runtime);
}

}  // namespace
}  // namespace troupe::bench

int main(int, char** argv) {
  using namespace troupe::bench;
  return run_benchmark(usage, [&] { return run(parse_options(argv)); });
}
