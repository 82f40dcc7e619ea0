
#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/output/servers.hpp"
#include "apps/troupe/session/session.hpp"

namespace troupe::cli::commands {
namespace {

result<int> run_reconnect(session& current, const invocation& line) {
  const auto name = line.value("SERVER");
  const auto copies = copies_named(current, name);
  if (!copies) return copies.error();
  if (!copies->empty()) {
    const auto servers = reconnect_copies(current, *copies);
    if (!servers) return servers.error();
    print_servers(current, *servers);
    return 0;
  }
  auto& host = current.host();
  // Outside the shell and a cluster there is no earlier connection to replace.
  const auto attempt = current.where == command_source::shell || current.membership
                           ? host.reconnect(name)
                           : host.connect(name);
  const auto server = current.await(attempt, [&] { return "connecting to " + name; });
  if (!server) return server.error();
  print_servers(current, {*server});
  return 0;
}

}  // namespace

command reconnect() {
  return {
      .name = "reconnect",
      .summary = "Restart a server, also one that is suspended",
      .details =
          "Resets the server's breaker. With a daemon, this restarts every copy that the project\n"
          "uses. With neither a daemon nor the shell, it checks that the server starts.",
      .parameters = {server_operand("The server to restart", arity::required)},
      .run = run_reconnect};
}

}  // namespace troupe::cli::commands
