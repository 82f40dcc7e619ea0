#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "bench/common/workload.hpp"

namespace troupe::bench {

/// Measures one run: building up, calls with everything in place, and tearing down. CPU time and
/// memory are this process's, without its servers and their keepers.
class meter {
 public:
  /// `calls` is how many `time_calls` measures.
  explicit meter(long calls) : calls_(calls) {}

  /// Each adds to the time. The first also gives the growth of memory.
  void build_up(const std::function<void()>& work);
  void tear_down(const std::function<void()>& work);

  /// Runs `call` again and again, one after the other. One that costs as much as `weight` tool
  /// calls runs that much less often.
  void time_calls(const std::function<void()>& call, long weight = 1);

  /// Has `call` make one call of `echo` with the given arguments, and checks the result.
  void echo(const std::function<std::string(const std::string& arguments)>& call);
  void check(bool holds, std::string_view otherwise);

  /// Prints the JSON line, and returns the exit status.
  int report(std::string_view kind, long count) const;

 private:
  void add_time_of(const std::function<void()>& work);

  const long calls_;
  tally score_{workload{}};
  long last_call_ = 0;
  double seconds_ = 0;
  double cpu_seconds_ = 0;
  long kib_ = 0;
  double call_seconds_ = 0;
  double call_cpu_seconds_ = 0;
};

}  // namespace troupe::bench
