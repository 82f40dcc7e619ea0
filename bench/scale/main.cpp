// What so many servers, tools, sessions, chats and the like cost, through the public API.

#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <map>

#include "bench/scale/kinds.hpp"
#include "tests/support/temp_dir.hpp"

namespace troupe::bench {
namespace {

constexpr long smallest_count = 2;
constexpr long timed_calls = 2'000;

void use_all_descriptors() {
  rlimit limits{};
  getrlimit(RLIMIT_NOFILE, &limits);
  limits.rlim_cur = limits.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limits);
}

int measure_kind(void (*run)(const trial&), std::string_view kind, long count) {
  meter measured{timed_calls};
  try {
    // Loading the code and creating the store cost the same at any size, and would flatter the
    // ratio of two sizes.
    const test::temp_dir folder;
    meter unreported{1};
    run({smallest_count, folder.path(), unreported});
    run({count, folder.path(), measured});
  } catch (const std::exception& failure) {
    measured.check(false, failure.what());
  }
  return measured.report(kind, count);
}

}  // namespace
}  // namespace troupe::bench

int main(int argc, char** argv) {
  using namespace troupe::bench;
  const std::map<std::string_view, void (*)(const trial&)> kinds{
      {"servers", run_servers},
      {"tools", run_tools},
      {"scopes", run_scopes},
      {"sessions", run_sessions},
      {"chat", run_chat},
      {"tokens", run_tokens},
      {"people", run_people},
      {"resources", run_resources},
      {"subscriptions", run_subscriptions},
      {"listen", run_listen},
      {"chats", run_chats},
      {"checkpoints", run_checkpoints}};
  char* rest = nullptr;
  const long count = argc == 3 ? std::strtol(argv[2], &rest, 10) : 0;
  if (count < smallest_count || *rest != '\0' || !kinds.contains(argv[1])) {
    std::string names;
    for (const auto& [name, run] : kinds) names.append(names.empty() ? "" : "|").append(name);
    std::fprintf(stderr, "usage: bench-scale %s COUNT (at least 2)\n", names.c_str());
    return 2;
  }
  std::signal(SIGPIPE, SIG_IGN);
  use_all_descriptors();
  return measure_kind(kinds.at(argv[1]), argv[1], count);
}
