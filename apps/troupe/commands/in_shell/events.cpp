#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "apps/troupe/shell/recent_host_events.hpp"
#include "protocol/json/array.hpp"

namespace troupe::cli::commands {
namespace {

/// Events travel apart from results, so those of the last command may be a moment behind it.
void wait_for_late_events(command_context& current) {
  constexpr milliseconds quiet_period{50};
  constexpr int max_rounds = 10;
  for (int round = 0; round < max_rounds; ++round) {
    const auto before = current.events->count();
    current.wait_until([] { return false; }, "collecting events", {quiet_period});
    if (current.events->count() == before) return;
  }
}

result<int> run_events(command_context& current, const invocation&) {
  wait_for_late_events(current);
  const auto [recent, dropped] = current.events->take();
  auto& screen = current.screen;
  if (current.json) {
    screen.print_json(protocol::object_writer{}
                          .raw("events", protocol::array_of(
                                             recent, std::mem_fn(&recent_host_events::event::json)))
                          .integer("dropped", static_cast<std::int64_t>(dropped))
                          .str());
    return 0;
  }
  if (dropped > 0) screen.note("Left out: " + counted(dropped, "earlier event") + ".\n");
  if (recent.empty()) screen.note("Nothing has happened since the last `events`.\n");
  for (const auto& each : recent) screen.print(each.text + '\n');
  return 0;
}

}  // namespace

command events() {
  return {
      .name = "events",
      .summary = "Show what the servers have reported since the last `events`",
      .details =
          "Changes of status and of lists, notifications, and updates of resources. The newest\n"
          "1,000 are kept.",
      .only_in = command_source::shell,
      .run = run_events};
}

}  // namespace troupe::cli::commands
