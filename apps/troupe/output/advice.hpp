#pragma once

#include <string>
#include <vector>

#include <troupe/config.hpp>

/// Hints for a user whose servers are not configured in Troupe, but may be in another MCP host.
namespace troupe::cli {

class session;

/// Says on stderr how to add or import servers.
void explain_no_servers(session& current);

/// Names on stderr the servers of other hosts that `loaded` lacks, unless it imports any.
void mention_other_hosts(session& current, const config& loaded);

/// An `unknown_server` about one of `names`, with the host that has such a server, if any does.
error with_import_advice(const session& current, error failure,
                         const std::vector<std::string>& names);

}  // namespace troupe::cli
