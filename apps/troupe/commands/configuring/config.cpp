#include <algorithm>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/output/advice.hpp"
#include "apps/troupe/output/entries.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "config/secrets/redact.hpp"
#include "protocol/json/array.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::cli::commands {
namespace {

result<int> run_config(command_context& current, const invocation& line) {
  auto sources = current.sources;
  sources.format = line.value("--format");
  const auto known = line.has("--format") ? configured_servers::of(load_config(sources))
                                          : configured_servers::read(current);
  if (!known) return known.error();
  auto shown = known->in_effect();
  for (const auto& each : known->hidden()) shown.push_back(each);
  std::ranges::stable_sort(shown, {}, &server_config::name);

  auto& screen = current.screen;
  std::vector<std::string> items;
  for (const auto& each : shown) {
    const auto trust_status = known->trust_status_of(each);
    const auto safe = line.has("--show-secrets") ? each : configuration::masked(each);
    items.push_back(current.json ? entry_json(safe, trust_status)
                                 : entry_text(safe, trust_status, screen.out_style()));
  }
  const auto& warnings = known->configuration().warnings;
  if (current.json) {
    screen.print_json(protocol::object_writer{}
                          .raw("servers", '[' + join(items, ",") + ']')
                          .raw("warnings", protocol::array_of(warnings))
                          .str());
    return 0;
  }
  current.warn_about(warnings);
  screen.print(join(items, "\n"));

  if (items.empty()) explain_no_servers(current);
  return 0;
}

}  // namespace

command config() {
  return {.name = "config",
          .summary = "With `list`, show each server's entry and its file",
          .details =
              "Starts nothing. Variables stay unexpanded, and the values of env and headers\nare "
              "masked, as is whatever else looks like a secret.",
          .parameters =
              {action_operand({"list"}),
               {"--format", "HOST",
                "Read --config by this host's rules; without it, show only that host's servers",
                arity::optional, host_names},
               {.name = "--show-secrets", .help = "Show values as they are written"}},
          .needs = needs::nothing,
          .run = run_config};
}

}  // namespace troupe::cli::commands
