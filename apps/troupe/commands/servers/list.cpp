#include <algorithm>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/commands/serving/gateway_admin_client.hpp"
#include "apps/troupe/output/advice.hpp"
#include "apps/troupe/output/servers.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "apps/troupe/session/configured_servers.hpp"

namespace troupe::cli::commands {
namespace {

bool is_healthy(const server_info& server) {
  if (server.change_error) return false;
  return server.status == server_status::connected || server.status == server_status::idle ||
         server.status == server_status::disabled || server.status == server_status::removed;
}

void mention_what_is_left_out(command_context& current) {
  const auto known = configured_servers::read(current);
  if (!known) return;
  // The name means another entry until these are trusted.
  for (const auto& each : known->hidden())
    current.screen.note("The project has another " + in_quotes(each.name) +
                        ", which is not trusted; `troupe trust` shows it.\n");
  // A user who has configured servers for Troupe is not reminded of other hosts each time.
  if (const auto& loaded = known->configuration();
      !loaded.servers.empty() && std::ranges::all_of(loaded.servers, &server_config::from_project))
    mention_other_hosts(current, loaded);
}

result<int> run_list(command_context& current, const invocation& line) {
  if (line.has("--gateway")) {
    const auto servers = print_gateway_servers(current, line, "GET", "servers");
    if (!servers) return servers.error();
    return std::ranges::all_of(*servers, is_healthy) ? 0 : 1;
  }
  auto servers = current.start_servers(/*accept_cached=*/false);
  const auto copies = servers ? current.daemon.list_copies(current.project_dir) : servers.error();
  if (!copies) return copies.error();
  // Add the servers of `troupe attach NAME -- COMMAND`, which are in no file.
  for (const auto& copy : *copies)
    if (copy.serves(current.project_dir) &&
        std::ranges::count(*servers, copy.info.name, &server_info::name) == 0)
      servers->push_back(copy.info);
  std::ranges::sort(*servers, {}, &server_info::name);
  print_servers(current, *servers, *copies);
  mention_what_is_left_out(current);
  return std::all_of(servers->begin(), servers->end(), is_healthy) ? 0 : 1;
}

}  // namespace

command list() {
  return {
      .name = "list",
      .summary = "Start the servers and show how each one is doing",
      .details =
          "Waits until each server's first attempt ends or times out. The exit status is 1\n"
          "if an enabled server is neither connected nor idle. With a daemon, it also says why\n"
          "a server runs more than once.",
      .parameters = {gateway_option()},
      .run = run_list};
}

}  // namespace troupe::cli::commands
