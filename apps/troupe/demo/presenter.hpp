#pragma once

#include <string>
#include <string_view>

#include "apps/troupe/session/command_context.hpp"

namespace troupe::cli {

/// Prints a demo's headings, narration and commands, paced for reading on a terminal and at
/// full speed anywhere else. With `--json` all of it goes to stderr. After a signal, nothing more
/// is shown or run.
class tour_presenter {
 public:
  explicit tour_presenter(command_context& current);
  ~tour_presenter();
  tour_presenter(const tour_presenter&) = delete;
  tour_presenter& operator=(const tour_presenter&) = delete;

  void heading(std::string_view title);
  void say(std::string_view text);

  /// Types a line at a prompt and runs it as the shell would. Stops the tour unless it has that
  /// exit status.
  void run_line_as_typed(std::string_view line, int expected_status = 0);

  /// Throws `bad_result`.
  [[noreturn]] static void stop(const std::string& reason);

  /// Prints as is.
  void show(std::string_view text);
  style theme() const { return context_.screen.out_style(); }

 private:
  void pause(milliseconds length);

  command_context& context_;
  bool was_json_;
};

/// Gives the error that `steps` throws, or `cancelled` after a signal.
result<void> run_tour_steps(command_context& current, const std::function<void()>& steps);

}  // namespace troupe::cli
