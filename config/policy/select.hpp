#pragma once

#include <optional>
#include <string>
#include <vector>

#include <troupe/config.hpp>

#include "config/launchers/project_scan.hpp"
#include "config/policy/trust.hpp"

namespace troupe::configuration {

/// The entry that a name means, with whether it may run.
struct selected_server {
  server_config entry;
  /// If not, nothing of the entry may run.
  bool trusted = true;
  /// Why not, unless it only awaits review. Continues a sentence that starts with the server.
  std::string distrust;
  launch_policy policy;
};

/// An entry that a filter has left out.
struct filtered_server {
  server_config entry;
  /// The filter's name.
  std::string filter;
};

struct server_selection {
  /// One for each name, sorted by name.
  std::vector<selected_server> servers;
  std::vector<filtered_server> filtered;
  /// From a trusted, enabled Exa entry, when that filter is on; also from one that it spares.
  /// Variables are filled in from `config::environment`; a `!command` gives no key.
  std::optional<std::string> exa_api_key;
  /// As in each server's `policy`.
  std::vector<std::string> private_names;
};

/// Decides what each name means. The last entry wins that is not a project's or whose
/// `fingerprint` is in `trusted`. An untrusted one appears only if there is no such entry, or if
/// its name was trusted in the project. The user's entry is not trusted if its name was the
/// project's, or if `scan` says that it needs the project's code. With a `store_problem`,
/// `trusted` may be incomplete, so no name falls back from an entry of the project's.
server_selection select_servers(const config& configuration, const fingerprint_set& trusted,
                                const project_code_scan& scan = {},
                                const std::string& store_problem = {});

}  // namespace troupe::configuration
