#include "apps/troupe/demo/stage.hpp"

#include <utility>

#include "apps/troupe/core/dispatch.hpp"
#include "apps/troupe/output/failure.hpp"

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

int stage::perform(std::string_view line) {
  show(look().cyan("troupe>") + ' ');
  for (const char c : line) {
    show({&c, 1});
    pause(typing_time_per_character);
  }
  show("\n");
  if (session_.loop.interrupted()) return exit_status(errc::cancelled);
  const int status = run_line(session_, line);
  pause(beat);
  return status;
}

void stage::show(std::string_view text) {
  if (!session_.loop.interrupted()) session_.screen.print(text);
}

void stage::pause(milliseconds length) {
  if (!look().terminal) return;
  const auto end = steady_clock::now() + length;
  while (!session_.loop.interrupted() && steady_clock::now() < end) session_.loop.wait(end);
}

}  // namespace troupe::cli
