#include <algorithm>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/output/content.hpp"
#include "apps/troupe/output/servers.hpp"
#include "apps/troupe/output/tools.hpp"
#include "apps/troupe/schema/arguments.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::commands {
namespace {

std::string prompt_signature(const troupe::prompt& target, const style& theme) {
  std::vector<std::string> parts;
  parts.reserve(target.arguments.size());
  for (const auto& each : target.arguments)
    parts.push_back(protocol::escape_line(each.name) + (each.required ? "" : "?"));
  return theme.cyan(protocol::escape_line(target.name)) + '(' + join(parts, ", ") + ')';
}

result<int> run_prompts(command_context& current, const invocation& line) {
  if (const auto started = start_for_listing(current, line); !started) return started.error();
  const auto found = current.await(current.host().prompts(line.value("SERVER")), "listing prompts");
  if (!found) return found.error();
  auto& screen = current.screen;
  std::vector<listed_item> items;
  for (const auto& each : *found)
    items.push_back({each.server, prompt_signature(each, screen.out_style()), each.description});
  if (current.json)
    screen.print_json(protocol::object_writer{}.raw("prompts", definitions_json(*found)).str());
  else if (items.empty())
    screen.note("No prompts are on offer.\n");
  else
    screen.print(listing_text(std::move(items), screen.out_style()));
  return 0;
}

/// A prompt's name or, once that is typed, its arguments.
std::vector<std::string> complete_prompt(const completion_context& context) {
  std::vector<std::string> words;
  if (context.shell == nullptr) return words;
  const auto& typed = context.operands;
  for (const auto& each : command_context::at_once(context.shell->host().prompts())) {
    if (each.server != typed[0]) continue;
    if (typed.size() == 1) {
      words.push_back(each.name);
    } else if (each.name == typed[1]) {
      for (const auto& argument : each.arguments) words.push_back(argument.name + '=');
    }
  }
  std::erase_if(words, [&](const std::string& key) {
    return key.ends_with('=') &&
           std::ranges::any_of(typed, [&](const auto& word) { return word.starts_with(key); });
  });
  return words;
}

result<troupe::prompt> find_prompt(command_context& current, const std::string& server,
                                   const std::string& name, time_limit limit) {
  if (const auto started = current.require_server(server, /*accept_cached=*/false, limit); !started)
    return started.error();
  const auto offered = current.await(current.host().prompts(server), "listing prompts", limit);
  if (!offered) return offered.error();
  std::vector<std::string> names;
  for (const auto& each : *offered) {
    if (each.name == name) return each;
    names.push_back(each.name);
  }
  return usage_error("server " + in_quotes(server) + " has no prompt " + in_quotes(name) +
                     protocol::suggestion(name, names));
}

result<string_map> prompt_arguments(const troupe::prompt& target,
                                    const written_arguments& written) {
  std::vector<std::string> names;
  names.reserve(target.arguments.size());
  for (const auto& each : target.arguments) names.push_back(each.name);
  const auto refusal = [&](const std::string& why) {
    return usage_error(why + '\n' + prompt_signature(target, {}));
  };
  string_map values;
  for (const auto& each : written.assignments) {
    if (std::ranges::count(names, each.key) == 0)
      return refusal("unknown argument " + in_quotes(each.key) +
                     protocol::suggestion(each.key, names));
    values.emplace(each.key, each.value);
  }
  for (const auto& each : target.arguments)
    if (each.required && !values.contains(each.name))
      return refusal("argument " + in_quotes(each.name) + " is missing");
  return values;
}

result<int> run_prompt(command_context& current, const invocation& line) {
  const auto timeout = line.duration("--timeout");
  if (!timeout) return timeout.error();
  const time_limit limit{*timeout};
  const auto written = read_arguments(std::nullopt, line.values("key=value"));
  if (!written) return written.error();
  const auto target = find_prompt(current, line.value("SERVER"), line.value("NAME"), limit);
  if (!target) return target.error();
  const auto values = prompt_arguments(*target, *written);
  if (!values) return values.error();
  const auto answer =
      current.await(current.host().get_prompt(target->server, target->name, *values),
                    "getting " + target->name, limit);
  if (!answer) return answer.error();
  print_content(current, *answer, render_prompt);
  return 0;
}

}  // namespace

command prompts() {
  return {.name = "prompts",
          .summary = "Show the prompts and their arguments",
          .details = "A `?` marks an optional argument. --json gives the full definitions.",
          .parameters = {server_operand("Start and show this server alone", arity::optional)},
          .run = run_prompts};
}

command prompt() {
  return {.name = "prompt",
          .summary = "Fill in a prompt and show its messages",
          .details = "Values are strings. key=@path reads a file, and key=@@x is @x.",
          .parameters = {server_operand("The server; no other is started", arity::required),
                         {"NAME", "", "The prompt", arity::required, complete_prompt},
                         {"key=value", "", "An argument", arity::repeated, complete_prompt},
                         timeout_option()},
          .run = run_prompt};
}

}  // namespace troupe::cli::commands
