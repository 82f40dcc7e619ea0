#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/config.hpp>

#include "protocol/launch.hpp"
#include "protocol/sharing/ownership.hpp"

namespace troupe::configuration {

/// Whether the people who sign in to a gateway each need a login of their own, should the server
/// ask for one.
bool has_personal_logins(const server_config& entry);

/// The entry's `share`, or else the default for its kind of server.
share_mode share_of(const server_config& entry);

/// As in files and after `--share`; nothing for another word.
std::optional<share_mode> share_mode_named(std::string_view word);
std::string_view name_of(share_mode mode);

/// As far as the entry tells, by its `stateless` or by the package that it runs.
protocol::server_state_kind state_kind_of(const server_config& entry);

/// Whether the entry takes values from commands or `{file:...}`s, which can change at any time.
bool fetches_values(const server_config& entry);
/// For `launch::credentials_digest`.
std::string digest_of_values(const server_config& entry, const protocol::launch& filled);

/// Whether the entry may have a `!command`, and the folder in which those run.
bool runs_commands(const server_config& entry);
std::string command_dir_of(const server_config& entry, const std::string& project_dir);

/// The variables that the entry's `env_file` sets now; none if it cannot be read. Blocks.
string_map env_file_variables(const server_config& entry, const config& around);

/// The variables that only mark a terminal, a session or a host, sorted.
std::span<const std::string_view> marker_variables();

/// What two users of a server must agree on, apart from their roots. Holds secrets.
struct sharing_criteria {
  /// A hash of the entry, without its name and without what makes no difference to it.
  std::string entry;
  /// Empty if it does not count.
  std::string project;
  string_map variables;
  /// Where its `!command`s run or its `{file:...}`s are looked for; empty if it has neither.
  std::string command_dir;

  /// Equal only for equal criteria.
  std::string digest() const;
};

/// A variable that the entry names always counts, and so does the project if the entry has a path
/// that is relative to it. What its `env_file` holds is for the caller to compare.
sharing_criteria sharing_criteria_of(const server_config& entry, const std::string& project_dir,
                                     const string_map& environment);

/// How the criteria differ, as phrases such as `the variable TOKEN`. Names no value.
std::vector<std::string> differences(const sharing_criteria& one, const sharing_criteria& other);

/// Whether two arrays of MCP roots have the same URIs, in any order.
bool same_roots(const json_text& one, const json_text& other);

}  // namespace troupe::configuration
