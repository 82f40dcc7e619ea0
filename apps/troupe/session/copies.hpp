#pragma once

#include <string>
#include <vector>

#include <troupe/status.hpp>

namespace troupe::cli {

class session;

/// One of the servers that the daemon runs, as its status describes it.
struct daemon_copy {
  std::string id;
  server_info info;
  std::vector<std::string> projects;
  std::vector<std::string> clients;
  /// Empty for the copy that the others of its name are compared with.
  std::vector<std::string> differences;
  /// As the daemon wrote it.
  std::string json;

  bool serves(const std::string& project) const;
};

std::vector<daemon_copy> copies_in(const json_text& status);

/// Empty if the session has no daemon.
result<std::vector<daemon_copy>> all_copies(session& current);

/// Those that the session's project knows by that name, whichever client they belong to.
result<std::vector<daemon_copy>> copies_named(session& current, const std::string& name);

/// Such as `copy 3: connected, 2 clients; differs in the project`.
std::string describe(const daemon_copy& copy);

/// Restarts each, and gives how they stand afterwards.
result<std::vector<server_info>> reconnect_copies(session& current,
                                                  const std::vector<daemon_copy>& copies);

}  // namespace troupe::cli
