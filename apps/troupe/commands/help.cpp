
#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/dispatch.hpp"
#include "apps/troupe/syntax/parser.hpp"

namespace troupe::cli::commands {
namespace {

result<int> run_help(command_context& current, const invocation& line) {
  const auto* target = find_command(line.value("COMMAND"));
  if (line.has("COMMAND") && target == nullptr)
    return unknown_command(line.value("COMMAND"), current.where);
  return print_help(current, target);
}

}  // namespace

command help() {
  return {.name = "help",
          .summary = "Explain the commands, or one of them",
          .parameters = {{.name = "COMMAND",
                          .help = "The command to explain",
                          .complete =
                              [](const completion_context& context) {
                                return command_names(context.where);
                              }}},
          .needs = needs::nothing,
          .run = run_help};
}

}  // namespace troupe::cli::commands
