#include <algorithm>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/commands/serving/gateway_admin_client.hpp"
#include "apps/troupe/output/servers.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "protocol/http/url.hpp"

namespace troupe::cli::commands {
namespace {

/// Restarts each of the daemon's copies, also after one has failed, and shows their new status.
result<int> reconnect_copies(command_context& current,
                             const std::vector<daemon::running_copy>& copies) {
  const auto& name = copies.front().info.name;
  std::optional<error> failure;
  for (const auto& copy : copies)
    if (const auto done = current.daemon.reconnect(copy); !done && !failure)
      failure = {done.error().code, "server " + in_quotes(name) + ": " + done.error().message};
  const auto now = failure ? *failure : current.copies_named(name);
  if (!now) return now.error();
  std::vector<server_info> servers;
  for (const auto& copy : *now)
    if (std::ranges::count(copies, copy.id, &daemon::running_copy::id) > 0)
      servers.push_back(copy.info);
  print_servers(current, servers);
  return 0;
}

result<int> run_reconnect(command_context& current, const invocation& line) {
  const auto name = line.value("SERVER");
  if (line.has("--gateway")) {
    const auto path = "servers/" + protocol::percent_encode(name) + "/reconnect";
    const auto restarted = print_gateway_servers(current, line, "POST", path);
    return restarted ? result<int>{0} : restarted.error();
  }
  const auto copies = current.copies_named(name);
  if (!copies) return copies.error();
  if (!copies->empty()) return reconnect_copies(current, *copies);
  auto& host = current.host();
  // Outside the shell and a cluster there is no earlier connection to replace.
  const auto attempt = current.where == command_source::shell || current.membership
                           ? host.reconnect(name)
                           : host.connect(name);
  const auto server = current.await(attempt, "connecting to " + name);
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
      .parameters = {server_operand("The server to restart", arity::required), gateway_option()},
      .run = run_reconnect};
}

}  // namespace troupe::cli::commands
