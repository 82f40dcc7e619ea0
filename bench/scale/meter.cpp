#include "bench/scale/meter.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <vector>

#include "bench/common/clocks.hpp"

namespace troupe::bench {
namespace {

/// The figure in `status` lags by some pages for each processor.
long resident_kib() {
  std::ifstream memory{"/proc/self/smaps_rollup"};
  for (std::string word; memory >> word;)
    if (long kib = 0; word == "Rss:" && memory >> kib) return kib;
  throw std::runtime_error("cannot read the resident memory");
}

}  // namespace

void meter::add_time_of(const std::function<void()>& work) {
  const double cpu_before = now(CLOCK_PROCESS_CPUTIME_ID);
  const double before = now();
  work();
  seconds_ += now() - before;
  cpu_seconds_ += now(CLOCK_PROCESS_CPUTIME_ID) - cpu_before;
}

void meter::build_up(const std::function<void()>& work) {
  // Memory that was freed earlier would hide some of the growth.
  malloc_trim(0);
  const long before = resident_kib();
  add_time_of(work);
  kib_ = resident_kib() - before;
}

void meter::tear_down(const std::function<void()>& work) {
  add_time_of(work);
}

void meter::time_calls(const std::function<void()>& call, long weight) {
  const long calls = std::max(calls_ / weight, 1L);
  for (long warmup = calls / 10; warmup > 0; --warmup) call();
  std::vector<double> times(calls);
  const double cpu_before = now(CLOCK_PROCESS_CPUTIME_ID);
  for (auto& time : times) {
    const double before = now();
    call();
    time = now() - before;
  }
  call_cpu_seconds_ = (now(CLOCK_PROCESS_CPUTIME_ID) - cpu_before) / static_cast<double>(calls);
  std::ranges::sort(times);
  call_seconds_ = times[times.size() / 2];
}

void meter::echo(const std::function<std::string(const std::string&)>& call) {
  std::string arguments;
  score_.append_arguments(++last_call_, arguments);
  score_.record(last_call_, call(arguments), 0);
}

void meter::check(bool holds, std::string_view otherwise) {
  if (!holds) score_.fail(otherwise);
}

int meter::report(std::string_view kind, long count) const {
  std::printf(R"({"kind":"%s","count":%ld,"ms":%.2f,"cpu_ms":%.2f,"kib":%ld,)"
              R"("call_us":%.1f,"call_cpu_us":%.1f,"errors":%ld})"
              "\n",
              std::string{kind}.c_str(), count, seconds_ * 1e3, cpu_seconds_ * 1e3, kib_,
              call_seconds_ * 1e6, call_cpu_seconds_ * 1e6, score_.errors());
  if (score_.errors() == 0) return 0;
  std::fprintf(stderr, "first error: %s\n", score_.first_error().c_str());
  return 1;
}

}  // namespace troupe::bench
