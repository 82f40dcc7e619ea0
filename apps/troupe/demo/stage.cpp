#include "apps/troupe/demo/stage.hpp"

#include <utility>

#include "apps/troupe/dispatch.hpp"

namespace troupe::cli {
namespace {

constexpr milliseconds reading_time_per_character{18};
constexpr milliseconds typing_time_per_character{18};
constexpr milliseconds beat{700};

}  // namespace

stage::stage(session& current) : session_(current), was_json_(std::exchange(current.json, false)) {
  session_.screen.divert(was_json_);
  session_.where = place::shell;
}

stage::~stage() {
  session_.screen.divert(false);
  session_.json = was_json_;
}

void stage::heading(std::string_view title) {
  pause(beat);
  show('\n' + look().bold(title) + '\n');
}

void stage::say(std::string_view text) {
  show(indent(text, ""));
  pause(reading_time_per_character * text.size());
}

void stage::perform(std::string_view line, int expected_status) {
  show(look().cyan("troupe>") + ' ');
  for (const char c : line) {
    show({&c, 1});
    pause(typing_time_per_character);
  }
  show("\n");
  if (session_.loop.interrupted()) stop("it was skipped");
  const int status = run_line(session_, line);
  pause(beat);
  if (status != expected_status) stop(in_quotes(line) + " went unexpectedly");
}

void stage::stop(const std::string& reason) {
  throw bad_result{{.message = "the tour cannot go on: " + reason}};
}

void stage::show(std::string_view text) {
  if (!session_.loop.interrupted()) session_.screen.print(text);
}

void stage::pause(milliseconds length) {
  if (!look().terminal) return;
  const auto end = steady_clock::now() + length;
  while (!session_.loop.interrupted() && steady_clock::now() < end) session_.loop.wait(end);
}

result<void> play_scenes(session& current, const std::function<void()>& scenes) {
  try {
    scenes();
  } catch (const bad_result& stopped) {
    if (!current.loop.interrupted()) return stopped.error();
  }
  if (current.loop.interrupted()) return error{.code = errc::cancelled, .message = "cancelled"};
  return {};
}

}  // namespace troupe::cli
