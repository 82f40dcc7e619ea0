
#include "apps/troupe/shell/shell.hpp"
#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/output/advice.hpp"
#include "config/paths.hpp"

namespace troupe::cli::commands {
namespace {

result<int> run_shell_command(command_context& current, const invocation& line) {
  const auto servers = current.host().servers().get();
  if (!servers) return servers.error();
  if (servers->empty()) explain_no_servers(current);
  const auto folder = configuration::state_dir(current.environment);
  return run_shell(
      current,
      {.greeting = "Troupe " + std::string{version()} + ", with " +
                   counted(servers->size(), "server") +
                   (line.has_inline_server() ? ", named " + in_quotes(inline_server_name) : "") +
                   ". Try `help`. Tab completes, Ctrl-D leaves.\n",
       .history = folder ? std::optional{history_file{*folder + "/history"}} : std::nullopt});
}

result<int> run_exit(command_context& current, const invocation&) {
  current.leaving = true;
  return 0;
}

}  // namespace

command shell() {
  return {.name = "shell",
          .summary = "Keep the servers running and take commands",
          .details =
              "If stdin is not a terminal, it is read as a script. The script goes on after a\n"
              "failure, and the exit status is that of the last failure.",
          .parameters = with_inline_server({}),
          .only_in = command_source::command_line,
          .needs = needs::watching_host,
          .run = run_shell_command};
}

command exit() {
  return {.name = "exit",
          .summary = "Stop the servers and leave",
          .only_in = command_source::shell,
          .run = run_exit};
}

}  // namespace troupe::cli::commands
