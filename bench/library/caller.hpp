#pragma once

#include <future>
#include <string>

#include <troupe/host.hpp>

#include "bench/common/workload.hpp"

namespace troupe::bench {

/// Makes verified calls to one tool through the public API.
class caller {
 public:
  caller(host& runtime, scope view, std::string tool, const workload& load);

  /// One at a time, waiting in `get`.
  void call_and_wait(long calls, tally& score);

  /// Keeps the workload's number in flight, starting each call in the `then` of an earlier one.
  void call_from_callbacks(long calls, tally& score);

 private:
  struct call {
    long number;
    double started;
  };

  void begin_run(long calls, tally& score);
  bool has_more() const;
  std::pair<call, pending<tool_result>> start_call();
  void record(const call& made, const result<tool_result>& outcome);
  void fill_window();

  host& host_;
  scope scope_;
  std::string tool_;
  const workload& load_;
  long last_number_ = 0;

  tally* score_ = nullptr;
  long calls_left_ = 0;
  long in_flight_ = 0;
  double deadline_ = 0;
  std::promise<void> finished_;
};

}  // namespace troupe::bench
