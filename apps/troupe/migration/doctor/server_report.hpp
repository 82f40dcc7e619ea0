#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <troupe/host.hpp>

#include "apps/troupe/migration/doctor/tool_tokens.hpp"
#include "apps/troupe/session/configured_servers.hpp"

namespace troupe::cli::diagnosis {

using observations = std::map<std::string, observation>;

/// What `doctor` and the browser say about one server.
struct server_report {
  observation seen;
  std::vector<finding> findings;
  server_cost cost;
};

/// All that the host itself knows of those servers, which leaves out `log` and `start_time`.
/// `resolve` waits for `host::resolve`. Blocks.
result<observations> observe_servers(
    const host& running, const std::vector<std::string>& names,
    const std::function<result<resolved_server>(const std::string&)>& resolve);

/// Blocks.
std::vector<server_report> reports_on(const observations& found, const configured_servers& known,
                                      const token_costs& costs);

std::string report_json(const server_report& report);

}  // namespace troupe::cli::diagnosis
