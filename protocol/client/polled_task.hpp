#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>

#include "protocol/client/rpc_writer.hpp"

namespace troupe::protocol {

/// A call that has become a task, which is polled until it ends. In 2026-07-28 the polls bring its
/// questions and its result. In 2025-11-25 a last request, `tasks/result`, does.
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

  /// `created` is the object with the task's id.
  polled_task(json_view created, bool is_legacy);

  /// Whether the next request is `tasks/result`, which is answered only when the task has ended.
  bool awaits_result() const { return awaits_result_; }

  /// The member of `params` that names it.
  const std::string& naming() const { return naming_; }

  /// Takes the result that created the task, or the reply to a later request about it.
  step on_reply(const reply& answer);

 private:
  step on_legacy_reply(const reply& answer);
  step keep_polling(json_view task, json_view interval);
  step on_failure(const error& cause);
  json_text new_questions(json_view requests);

  std::string naming_;
  bool is_legacy_;
  bool awaits_result_ = false;
  std::chrono::milliseconds interval_{1000};
  std::string status_message_;
  std::set<std::string> asked_;
  int failures_ = 0;
};

}  // namespace troupe::protocol
