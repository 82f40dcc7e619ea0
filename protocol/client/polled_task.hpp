#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>

#include "protocol/client/rpc_writer.hpp"

namespace troupe::protocol {

/// A call that a modern server has turned into a task, which is polled until it ends.
class polled_task {
 public:
  /// What to do next: the first of these that is set, or else poll again after `pause`.
  struct step {
    std::optional<reply> outcome;
    /// Questions not asked before, in the form of an `input_required` result.
    json_text demand;
    std::chrono::milliseconds pause{0};
    /// What the server says that it is doing, if that has changed.
    std::optional<std::string> news;
  };

  /// `created` is the result that named the task.
  explicit polled_task(json_view created);

  /// The member of `params` that names it.
  const std::string& naming() const { return naming_; }

  /// Takes that result, or the reply to `tasks/get` or `tasks/update`.
  step on_reply(const reply& answer);

 private:
  step on_failure(const error& cause);
  json_text new_questions(json_view requests);

  std::string naming_;
  std::chrono::milliseconds interval_{1000};
  std::string status_message_;
  std::set<std::string> asked_;
  int failures_ = 0;
};

}  // namespace troupe::protocol
