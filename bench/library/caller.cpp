#include "bench/library/caller.hpp"

#include <utility>

#include "bench/common/clocks.hpp"

namespace troupe::bench {

caller::caller(host& runtime, scope view, std::string tool, const workload& load)
    : host_(runtime), scope_(std::move(view)), tool_(std::move(tool)), load_(load) {}

void caller::call_and_wait(long calls, tally& score) {
  begin_run(calls, score);
  while (has_more()) {
    const auto [made, outcome] = start_call();
    record(made, outcome.get());
  }
}

void caller::call_from_callbacks(long calls, tally& score) {
  begin_run(calls, score);
  auto finished = finished_.get_future();
  // Callbacks run one at a time, so with even the first calls made from one, no lock is needed.
  host_.servers().then([this](const auto&) { fill_window(); });
  finished.wait();
}

void caller::begin_run(long calls, tally& score) {
  score_ = &score;
  calls_left_ = calls;
  deadline_ = now() + load_.seconds;
}

bool caller::has_more() const {
  return calls_left_ > 0 && now() < deadline_;
}

std::pair<caller::call, pending<tool_result>> caller::start_call() {
  --calls_left_;
  std::string arguments;
  score_->append_arguments(++last_number_, arguments);
  const call made{last_number_, now()};
  return {made, scope_.call(tool_, json_text::parse(std::move(arguments)).value())};
}

void caller::record(const call& made, const result<tool_result>& outcome) {
  if (outcome) {
    score_->record(made.number, outcome->raw.text(), now() - made.started);
  } else {
    score_->fail(outcome.error().message);
  }
}

void caller::fill_window() {
  for (; in_flight_ < load_.in_flight && has_more(); ++in_flight_) {
    const auto [made, pending_outcome] = start_call();
    pending_outcome.then([this, made = made](const result<tool_result>& outcome) {
      record(made, outcome);
      --in_flight_;
      fill_window();
    });
  }
  if (in_flight_ == 0) std::exchange(finished_, {}).set_value();
}

}  // namespace troupe::bench
