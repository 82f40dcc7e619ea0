#include "apps/troupe/demo/presenter.hpp"

#include <utility>

#include "apps/troupe/dispatch.hpp"

namespace troupe::cli {
namespace {

constexpr milliseconds reading_time_per_character{18};
constexpr milliseconds typing_time_per_character{18};
constexpr milliseconds step_pause{700};

}  // namespace

tour_presenter::tour_presenter(command_context& current)
    : context_(current), was_json_(std::exchange(current.json, false)) {
  context_.screen.divert(was_json_);
  context_.where = command_source::shell;
}

tour_presenter::~tour_presenter() {
  context_.screen.divert(false);
  context_.json = was_json_;
}

void tour_presenter::heading(std::string_view title) {
  pause(step_pause);
  show('\n' + theme().bold(title) + '\n');
}

void tour_presenter::say(std::string_view text) {
  show(indent(text, ""));
  pause(reading_time_per_character * text.size());
}

void tour_presenter::run_line_as_typed(std::string_view line, int expected_status) {
  show(theme().cyan("troupe>") + ' ');
  for (const char c : line) {
    show({&c, 1});
    pause(typing_time_per_character);
  }
  show("\n");
  if (context_.loop.interrupted()) stop("it was skipped");
  const int status = run_line(context_, line);
  pause(step_pause);
  if (status != expected_status) stop(in_quotes(line) + " went unexpectedly");
}

void tour_presenter::stop(const std::string& reason) {
  throw bad_result{{.message = "the tour cannot go on: " + reason}};
}

void tour_presenter::show(std::string_view text) {
  if (!context_.loop.interrupted()) context_.screen.print(text);
}

void tour_presenter::pause(milliseconds length) {
  if (!theme().terminal) return;
  const auto end = steady_clock::now() + length;
  while (!context_.loop.interrupted() && steady_clock::now() < end) context_.loop.wait(end);
}

result<void> run_tour_steps(command_context& current, const std::function<void()>& steps) {
  try {
    steps();
  } catch (const bad_result& stopped) {
    if (!current.loop.interrupted()) return stopped.error();
  }
  if (current.loop.interrupted()) return error{.code = errc::cancelled, .message = "cancelled"};
  return {};
}

}  // namespace troupe::cli
