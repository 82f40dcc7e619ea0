#include <algorithm>
#include <cstdint>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/output/servers.hpp"
#include "apps/troupe/output/tools.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "protocol/lifecycle/error_context.hpp"
#include "protocol/tools/search.hpp"
#include "protocol/tools/server_tool_set.hpp"

namespace troupe::cli::commands {
namespace {

result<std::vector<tool>> all_tools(command_context& current, bool with_deferred) {
  if (const auto started = start_for_listing(current, /*accept_cached=*/true); !started)
    return started.error();
  auto callable = current.callable_tools();
  if (with_deferred) return callable;
  auto listed = current.scope().tools();
  const bool for_apps = std::ranges::any_of(
      callable, [](const tool& each) { return protocol::is_app_only(each.definition); });
  if (const auto hidden = callable.size() - listed.size(); hidden > 0)
    current.screen.note(
        "Left out: " + counted(hidden, for_apps ? "deferred or app-only tool" : "deferred tool") +
        ". `tools SERVER` and `tools --search` show them.\n");
  return listed;
}

result<int> show_tool(command_context& current, const invocation& line) {
  const auto server = line.value("SERVER");
  const auto offered = current.tools_of(server, /*accept_cached=*/false);
  const auto target = offered ? find_tool(*offered, server, line.value("TOOL")) : offered.error();
  if (!target) return target.error();
  // A URL or a command may hold a secret, so the example does not repeat it.
  const auto command =
      std::string{current.where == command_source::shell ? "call " : "troupe call "} +
      (!line.has_inline_server() ? protocol::shell_word(server)
       : line.has("--url")       ? "--url URL"
                                 : "--stdio 'COMMAND'");
  return current.succeed(tools_json({*target}),
                         tool_details_text(*target, command, current.screen.out_style()));
}

/// The tools to show for `--search`, and how many matched.
std::pair<std::vector<tool>, std::size_t> best_tools(command_context& current,
                                                     const invocation& line) {
  const auto search = [&](std::optional<std::size_t> limit) {
    auto found = current.scope().search(line.value("--search"), limit);
    if (line.has("SERVER"))
      std::erase_if(found, [&](const tool& each) { return each.server != line.value("SERVER"); });
    return found;
  };
  // Without a limit, the search gives all tools that have every word.
  const auto shown = std::max(search({}).size(), protocol::usual_search_count);
  auto best = search(SIZE_MAX);
  const auto matched = best.size();
  best.resize(std::min(matched, shown));
  return {std::move(best), matched};
}

result<int> run_tools(command_context& current, const invocation& line) {
  if (line.has("TOOL") && line.has("--search")) return usage_error("give either TOOL or --search");
  if (line.has("TOOL")) return show_tool(current, line);
  auto found = line.has("SERVER") ? current.tools_of(line.value("SERVER"), /*accept_cached=*/true)
                                  : all_tools(current, line.has("--search"));
  if (!found) return found.error();
  std::size_t matched = 0;
  if (line.has("--search")) std::tie(*found, matched) = best_tools(current, line);

  auto& screen = current.screen;
  if (current.json)
    screen.print_json(tools_json(*found));
  else if (!found->empty())
    screen.print(tools_text(*found, screen.out_style(), /*keep_order=*/line.has("--search")));
  else if (line.has("--search") || line.has("SERVER"))
    screen.note(line.has("--search") ? "No tool matches.\n" : "The server offers no tools.\n");
  if (matched > found->size() && !current.json)
    screen.note("Left out: " + counted(matched - found->size(), "tool") +
                " that matched less well.\n");
  return 0;
}

}  // namespace

command tools() {
  return {.name = "tools",
          .summary = "Show the tools and their arguments",
          .details = "A `?` marks an optional argument. --json gives the full definitions.",
          .parameters = with_inline_server(
              {server_operand("Start and show this server alone", arity::optional),
               {"TOOL", "", "Show this tool's whole schema, and an example of a call",
                arity::optional, complete_tool},
               {"--search", "TEXT", "Find tools by plain words, best first"}}),
          .run = run_tools};
}

}  // namespace troupe::cli::commands
