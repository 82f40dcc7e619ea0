#include "bench/library/idle.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace troupe::bench {

namespace {

namespace fs = std::filesystem;

fs::path proc_folder(pid_t process) {
  return fs::path{"/proc"} / std::to_string(process);
}

/// A number from the `status` file of a process or thread; nothing if that has ended.
std::optional<long> status_field(const fs::path& folder, std::string_view label) {
  std::ifstream status{folder / "status"};
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(label)) return std::stol(line.substr(label.size()));
  }
  return std::nullopt;
}

using switches_by_thread = std::map<fs::path, long>;

switches_by_thread count_switches(const std::vector<pid_t>& processes) {
  switches_by_thread counts;
  for (const pid_t process : processes) {
    for (const auto& thread : fs::directory_iterator{proc_folder(process) / "task"}) {
      if (thread.path().filename() == std::to_string(gettid())) continue;
      const auto voluntary = status_field(thread, "voluntary_ctxt_switches:");
      const auto forced = status_field(thread, "nonvoluntary_ctxt_switches:");
      if (voluntary && forced) counts[thread] = *voluntary + *forced;
    }
  }
  return counts;
}

long switches_between(switches_by_thread before, const switches_by_thread& after) {
  long total = 0;
  for (const auto& [thread, count] : after) total += count - before[thread];
  // A thread that ended woke at least once to do so.
  return total + static_cast<long>(before.size() - after.size());
}

}  // namespace

void report_idle_cost(pid_t keeper, double seconds) {
  const auto before = count_switches({getpid(), keeper});
  std::this_thread::sleep_for(std::chrono::duration<double>{seconds});
  const auto after = count_switches({getpid(), keeper});
  std::printf(R"({"idle_s":%.1f,"threads":%zu,"context_switches":%ld,"rss_kib":%ld,)"
              R"("keeper_rss_kib":%ld,"errors":0})"
              "\n",
              seconds, after.size(), switches_between(before, after),
              status_field(proc_folder(getpid()), "VmRSS:").value(),
              status_field(proc_folder(keeper), "VmRSS:").value());
}

}  // namespace troupe::bench
