
#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/output/servers.hpp"
#include "apps/troupe/session/command_context.hpp"

namespace troupe::cli::commands {
namespace {

result<int> run_status(command_context& current, const invocation&) {
  const auto servers = current.host().servers().get();
  if (!servers) return servers.error();
  print_servers(current, *servers);
  return 0;
}

result<int> run_wait(command_context& current, const invocation& line) {
  const auto timeout = line.duration("--timeout");
  if (!timeout) return timeout.error();
  const auto ready = current.wait_for_servers(
      {.server = line.value("SERVER"),
       .timeout = line.has("--timeout") ? std::optional{*timeout} : std::nullopt});
  return ready ? run_status(current, line) : ready.error();
}

}  // namespace

command status() {
  return {.name = "status",
          .summary = "Show the servers as they stand, without waiting",
          .only_in = command_source::shell,
          .run = run_status};
}

command wait() {
  return {.name = "wait",
          .summary = "Wait until no server is connecting or reconnecting",
          .details = "Then shows the servers, also when the time runs out first.",
          .parameters = {server_operand("Wait for this server alone", arity::optional),
                         {"--timeout", "MS", "Default: the start-up timeout; 0 for no limit"}},
          .only_in = command_source::shell,
          .run = run_wait};
}

}  // namespace troupe::cli::commands
