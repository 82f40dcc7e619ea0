
#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/core/session.hpp"
#include "apps/troupe/output/servers.hpp"

namespace troupe::cli::commands {
namespace {

result<int> run_reconnect(session& current, const invocation& line) {
  const auto name = line.value("SERVER");
  auto& host = current.host();
  // Outside the shell there is no earlier connection to replace.
  const auto attempt = current.where == place::shell ? host.reconnect(name) : host.connect(name);
  const auto server = current.await(attempt, [&] { return "connecting to " + name; });
  if (!server) return server.error();
  print_servers(current, {*server});
  return 0;
}

}  // namespace

command reconnect() {
  return {.name = "reconnect",
          .summary = "Restart a server, also one that is suspended",
          .details = "Resets the server's breaker. Outside the shell, it checks that it starts.",
          .parameters = {server_operand("The server to restart", arity::required)},
          .run = run_reconnect};
}

}  // namespace troupe::cli::commands
