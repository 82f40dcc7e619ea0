#pragma once

#include <string>
#include <vector>

#include <troupe/config.hpp>

/// Hints for a user whose servers are not configured in Troupe, but may be in another MCP host.
namespace troupe::cli {

class command_context;

/// Says on stderr how to add or import servers.
void explain_no_servers(command_context& current);

/// Names on stderr the servers of other hosts that `loaded` lacks, unless it imports any.
void mention_other_hosts(command_context& current, const config& loaded);

/// An `unknown_server` about one of `names`, with the host that has such a server, if any does.
error with_import_advice(const command_context& current, error failure,
                         const std::vector<std::string>& names);

}  // namespace troupe::cli
