#pragma once

#include <optional>
#include <string>
#include <vector>

#include <troupe/config.hpp>

namespace troupe::configuration {

/// An item of Claude Code's `allowedMcpServers` or `deniedMcpServers`. One member is set.
struct server_matcher {
  std::string name;
  std::vector<std::string> command;
  /// With `*` for any text.
  std::string url;
};

/// Claude Code's lists of allowed and denied servers. They are joined over all of the host's files
/// before they are applied.
struct server_access_lists {
  std::optional<std::vector<server_matcher>> allowed;
  std::vector<server_matcher> denied;
  /// Whether only the administrator's files may allow a server.
  bool only_managed = false;

  /// The administrator's files must come first.
  void join(const server_access_lists& more, bool is_managed);

  bool admit(const server_config& entry, const string_map& environment) const;
};

}  // namespace troupe::configuration
