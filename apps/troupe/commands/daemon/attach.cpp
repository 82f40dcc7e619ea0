#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "transports/os/background_program.hpp"
#include "transports/os/processes.hpp"
#include "transports/process/find_keeper.hpp"

namespace troupe::cli::commands {
namespace {

/// Becomes the relay, so that none of this program's memory stays with it.
result<int> run_attach(command_context& current, const invocation& line) {
  if (line.has("--config"))
    return usage_error("--config never goes through the daemon; use `troupe serve --stdio`");
  if (line.has("COMMAND") && !line.options_ended)
    return usage_error("a server's command comes after --: troupe attach NAME -- COMMAND...");
  if (line.options_ended && !line.has("COMMAND"))
    return usage_error("both a name and a command are needed: troupe attach NAME -- COMMAND...");

  std::vector<std::string> words{
      std::filesystem::path{transports::find_keeper()}.replace_filename("troupe-relay"),
      transports::own_program_file(), daemon::daemon_folder_of(current.environment, geteuid()).path,
      current.project_dir};
  if (const auto& hosts = current.sources.imports) words.push_back("--import=" + join(*hosts, ","));
  if (line.has("--share")) words.push_back("--share=" + line.value("--share"));
  for (const auto* operand : {"SERVER", "COMMAND"})
    std::ranges::copy(line.values(operand), std::back_inserter(words));
  const auto pointers = transports::argv_of(words);
  execv(pointers.front(), pointers.data());
  return error{errc::unreachable, "cannot run " + words.front() + ": " + std::strerror(errno)};
}

}  // namespace

command attach() {
  return {
      .name = "attach",
      .summary = "Be an MCP server on stdio, for the servers that the daemon shares",
      .details =
          "Give this command to an editor or agent. It starts the daemon if none runs.\n\n"
          "  troupe attach                     all servers, with tools named server__tool\n"
          "  troupe attach SERVER              one server, with its names unchanged\n"
          "  troupe attach NAME -- COMMAND...  this command, in this environment and folder",
      .parameters = {server_operand("Offer this server alone", arity::optional),
                     {"COMMAND", "", "After --: the program and its arguments", arity::repeated},
                     share_option()},
      .only_in = command_source::command_line,
      .needs = needs::nothing,
      .run = run_attach};
}

}  // namespace troupe::cli::commands
