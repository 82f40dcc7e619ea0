#include <algorithm>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/output/servers.hpp"
#include "apps/troupe/output/tools.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::cli::commands {
namespace {

result<std::vector<tool>> all_tools(command_context& current, bool with_deferred) {
  if (const auto started = start_for_listing(current, /*accept_cached=*/true); !started)
    return started.error();
  auto callable = current.callable_tools();
  if (with_deferred) return callable;
  auto listed = current.scope().tools();
  if (listed.size() < callable.size())
    current.screen.note("Left out: " + counted(callable.size() - listed.size(), "deferred tool") +
                        ". `tools SERVER` and `tools --search` show them.\n");
  return listed;
}

result<int> run_tools(command_context& current, const invocation& line) {
  auto found = line.has("SERVER") ? current.tools_of(line.value("SERVER"), /*accept_cached=*/true)
                                  : all_tools(current, line.has("--search"));
  if (!found) return found.error();
  const auto wanted = protocol::lower_case(line.value("--search"));
  std::erase_if(*found, [&](const tool& each) {
    const auto text =
        protocol::lower_case(each.server + '\n' + each.own_name + '\n' + each.description);
    return text.find(wanted) == std::string::npos;
  });

  auto& screen = current.screen;
  if (current.json)
    screen.print_json(tools_json(*found));
  else if (!found->empty())
    screen.print(tools_text(*found, screen.out_style()));
  else if (line.has("--search") || line.has("SERVER"))
    screen.note(line.has("--search") ? "No tool matches.\n" : "The server offers no tools.\n");
  return 0;
}

}  // namespace

command tools() {
  return {
      .name = "tools",
      .summary = "Show the tools and their arguments",
      .details = "A `?` marks an optional argument. --json gives the full definitions.",
      .parameters = {server_operand("Start and show this server alone", arity::optional),
                     {"--search", "TEXT", "Only tools whose name, server or description has it"}},
      .run = run_tools};
}

}  // namespace troupe::cli::commands
