#include "apps/troupe/output/advice.hpp"

#include <set>

#include "apps/troupe/session/command_context.hpp"
#include "config/hosts/import.hpp"
#include "config/paths.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

using protocol::escape_line;

/// Another MCP host on this machine, and the names of its enabled servers.
struct other_host {
  const configuration::host_format* format;
  std::set<std::string> servers;
};

/// Empty where `--import` would not apply.
std::vector<other_host> servers_of_other_hosts(const command_context& current) {
  std::vector<other_host> found;
  if (current.joins || !current.sources.files.empty() || !current.require_files()) return found;
  for (const auto& host : configuration::all_hosts()) {
    if (host.is_troupe()) continue;
    auto& names = found.emplace_back(other_host{&host}).servers;
    for (const auto& each : import_host(host, {current.project_dir, current.environment}).servers)
      if (each.enabled) names.insert(each.name);
  }
  return found;
}

/// A line for each host that has servers.
std::string listing_of(const std::vector<other_host>& hosts) {
  std::string lines;
  for (const auto& [format, names] : hosts) {
    if (names.empty()) continue;
    const auto line = "  " + pad(format->name, 16) + counted(names.size(), "server") + ": ";
    lines += fit(line + escape_line(join(names, ", ")), 78) + '\n';
  }
  return lines;
}

}  // namespace

void explain_no_servers(command_context& current) {
  if (current.joins)
    return current.screen.note("The coordinator's configuration has no servers.\n");
  const auto path = configuration::user_config_path(current.environment);
  if (const auto found = listing_of(servers_of_other_hosts(current)); !found.empty())
    return current.screen.note(
        "No servers are configured for Troupe, but your other hosts have some:\n\n" + found + R"(
To use them here, run `troupe list --import all`, or name hosts in place of
`all`. To keep that, put {"import": ["all"]} in
)" + escape_line(path ? *path : "$TROUPE_HOME/mcp.json") +
        R"(

To make those hosts share supervised copies, run `troupe adopt`.
)");
  current.screen.note(
      "No servers are configured. Run `troupe add NAME -- COMMAND...`, or list them\nin " +
      escape_line(path ? *path : "$TROUPE_HOME/mcp.json") + R"(,
or in a file that you name with --config:

  {
    "mcpServers": {
      "memory": { "command": "npx", "args": ["-y", "@modelcontextprotocol/server-memory"] }
    }
  }

To see Troupe at work with no set-up, run `troupe demo`.
)");
}

void mention_other_hosts(command_context& current, const config& loaded) {
  if (current.sources.imports || !loaded.settings.imports.empty()) return;
  auto hosts = servers_of_other_hosts(current);
  for (auto& host : hosts)
    for (const auto& known : loaded.servers) host.servers.erase(known.name);
  if (const auto found = listing_of(hosts); !found.empty())
    current.screen.note("\nYour other hosts have more servers, which `--import all` adds:\n" +
                        found);
}

error with_import_advice(const command_context& current, error failure,
                         const std::vector<std::string>& names) {
  for (const auto& [format, servers] : servers_of_other_hosts(current))
    for (const auto& name : names)
      if (servers.contains(name) && failure.message.find(in_quotes(name)) != std::string::npos) {
        failure.message.append("\n")
            .append(format->title)
            .append(" has one of that name, which `--import ")
            .append(format->name)
            .append("` adds");
        return failure;
      }
  return failure;
}

}  // namespace troupe::cli
