#pragma once

// The `servers` of the daemon's status: the daemon writes them, and commands read them.

#include <cstdint>
#include <string>
#include <vector>

#include <troupe/status.hpp>

#include "protocol/lifecycle/server_json.hpp"
#include "services/daemon/activity_log.hpp"

namespace troupe::daemon {

/// One copy of a server that the daemon runs or has given up on, under one of its names.
struct running_copy {
  std::uint64_t id = 0;
  server_info info;
  /// The projects in which it has that name.
  std::vector<std::string> projects;
  /// The ids of the daemon's clients that use it.
  std::vector<std::uint64_t> clients;
  /// Why it is not shared with the copy that the asking client uses, or else with the oldest copy
  /// of that name in the client's project, or else with the oldest. Empty for that copy itself.
  std::vector<std::string> differences;
  /// `relay`, `commands` or `chat` if one client has it to itself; otherwise empty.
  std::string owner;
  /// 0 unless it is a local process that is connected.
  int process = 0;
  /// Since it last connected.
  std::optional<milliseconds> uptime;
  std::uint64_t calls = 0;
  std::uint64_t running_calls = 0;
  std::uint64_t restarts = 0;

  /// Fills in the fields from `process` on.
  void add_activity(const activity_log& log);
  bool serves(const std::string& project) const;
};

using protocol::errc_named;
using protocol::server_json;

/// A copy as in all JSON output. The caller may add members.
protocol::object_writer copy_json(const running_copy& copy);

/// Reads the copies out of the daemon's status.
std::vector<running_copy> copies_in(const json_text& status);

}  // namespace troupe::daemon
