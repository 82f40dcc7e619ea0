#include "bench/common/report.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <stdexcept>

#include "bench/common/clocks.hpp"

namespace troupe::bench {

namespace {

/// Makes any text fit between JSON's quotes.
std::string quotable(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return c == '"' || c == '\\' || c < ' ' || c > '~'; }, '\'');
  return text;
}

/// The most that a process has had resident; zero if there is no such process.
long peak_kib(pid_t process) {
  constexpr std::string_view label = "VmHWM:";
  std::ifstream status{"/proc/" + std::to_string(process) + "/status"};
  for (std::string line; std::getline(status, line);)
    if (line.starts_with(label)) return std::stol(line.substr(label.size()));
  return 0;
}

/// Settling ends when two passes in a row are not 3% faster than the best before them.
/// bench/peers/sdk_calls.js has the same rule.
void warm_up(const workload& load, const call_loop& make_calls, tally& score) {
  double best = 0;
  for (int level_passes = 0; level_passes < (load.settle ? 2 : 1);) {
    const double started = now();
    make_calls(load.warmup, score);
    const double rate = static_cast<double>(score.latencies().size()) / (now() - started);
    score.end_warmup();
    level_passes = load.settle && rate > 1.03 * best ? 0 : level_passes + 1;
    best = std::max(best, rate);
  }
}

}  // namespace

int measure(const workload& load, const ready_server& server, const call_loop& make_calls) {
  tally score{load};
  warm_up(load, make_calls, score);

  const double peer_before = cpu_seconds(server.process);
  const double self_before = cpu_seconds(getpid());
  const double started = now();
  make_calls(load.calls, score);
  const double wall = now() - started;
  const double self_cpu = cpu_seconds(getpid()) - self_before;
  const double peer_cpu = std::max(cpu_seconds(server.process) - peer_before, 0.0);

  auto latencies = score.latencies();
  std::ranges::sort(latencies);
  const size_t count = latencies.size();
  const auto calls = static_cast<double>(count);
  auto percentile_us = [&](size_t p) { return count ? latencies[count * p / 100] * 1e6 : 0; };
  auto per_call_us = [&](double seconds) { return count ? seconds * 1e6 / calls : 0; };
  std::printf(R"({"calls":%zu,"in_flight":%ld,"bytes":%ld,"calls_per_s":%.1f,"p50_us":%.1f,)"
              R"("p99_us":%.1f,"errors":%ld,"first_list_ms":%.1f,"tools":%ld,)"
              R"("peer_cpu_us":%.2f,"self_cpu_us":%.2f,"peer_peak_kib":%ld,"first_error":"%s"})"
              "\n",
              count, load.in_flight, load.bytes, calls / wall, percentile_us(50), percentile_us(99),
              score.errors(), server.startup_seconds * 1e3, server.tools, per_call_us(peer_cpu),
              per_call_us(self_cpu), peak_kib(server.process),
              quotable(score.first_error()).c_str());
  return score.errors() == 0 ? 0 : 1;
}

int run_benchmark(std::string_view usage, const std::function<int()>& body) {
  try {
    return body();
  } catch (const std::invalid_argument& mistake) {
    std::cerr << mistake.what() << '\n' << usage << workload::usage;
  } catch (const std::exception& failure) {
    std::cout << R"({"errors":1,"first_error":")" << quotable(failure.what()) << "\"}\n";
  }
  return 2;
}

}  // namespace troupe::bench
