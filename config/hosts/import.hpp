#pragma once

#include <set>
#include <string>
#include <vector>

#include <troupe/config.hpp>

#include "config/hosts/hosts.hpp"

namespace troupe::configuration {

/// Ends the warning about a file that could not be read, which starts with its path.
constexpr std::string_view broken_file_ending = " (the file is passed over)";
/// Is in that warning if the file may restrict the servers of others.
constexpr std::string_view broken_rules_remark = "; it may restrict servers, so mend it";

/// One host's servers, for one project.
struct host_servers {
  /// For each name, at most one of the user's, and after it at most one of the project's.
  std::vector<server_config> servers;
  /// With the error of each file that could not be read.
  std::vector<std::string> warnings;
  /// Where they were looked for.
  std::vector<std::string> files;
  /// The rules in the user's files, which have been applied to `servers`.
  std::vector<entry_policy> policies;
  /// The rules in the project's files, which apply only to the project's servers.
  std::vector<entry_policy> project_policies;
  /// Whether a file with such rules could not be read.
  bool has_broken_rules = false;
  /// The names of the servers whose entries run them through `troupe attach NAME --`.
  std::set<std::string> adopted;
};

/// Reads all of a host's files but those in `skipped`. A broken file loses only its own servers.
host_servers import_host(const host_format& host, const discovery_context& around,
                         const std::vector<std::string>& skipped = {});

/// The servers of a file that the user named. They are trusted.
result<host_servers> import_file(const host_format& host, const document& file,
                                 const discovery_context& around);

/// Puts `imported`, from any number of hosts, before the servers of `target`. Leaves out those that
/// another host has too. Of two that share a name and nothing else the later wins, with a warning.
/// If both their hosts are among `unordered`, the name fails instead.
void merge_imports(std::vector<server_config> imported, const std::set<std::string_view>& unordered,
                   config& target);

/// The warnings of `loaded` without those about the files of the hosts that it imports.
std::vector<std::string> own_warnings(const config& loaded);

/// What a load says about two entries that share a name and differ.
std::string conflict_warning(const server_config& loser, const server_config& winner);

/// What a load says about a file that it could not read and went on without.
std::string broken_file_warning(const error& failure);

/// What a load says about a variable that is unset and that the entry's host takes as empty.
std::string empty_variable_warning(const server_config& entry, const std::string& variable);

}  // namespace troupe::configuration
