#pragma once

#include <string>
#include <vector>

#include <troupe/config.hpp>

/// For somebody who may look for servers that Troupe has not been told of.
namespace troupe::cli {

class session;

/// Says on stderr how to get some.
void explain_no_servers(session& current);

/// Names on stderr the servers of other hosts that `loaded` lacks, unless it imports any.
void mention_other_hosts(session& current, const config& loaded);

/// An `unknown_server` about one of `names`, with the host that has such a server, if any does.
error with_import_advice(const session& current, error failure,
                         const std::vector<std::string>& names);

}  // namespace troupe::cli
