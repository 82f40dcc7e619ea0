#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "protocol/launch.hpp"
#include "transports/os/pseudo_terminal.hpp"

namespace troupe::transports {

/// All that decides how a child process runs, whether it is a server, an engine or a `!command`.
/// `spawn_keeper` hands it to the keeper, which applies it.
struct child_spec {
  child_spec(const protocol::launch& target, std::chrono::milliseconds stop_grace)
      : command(target.command),
        args(target.args),
        cwd(target.cwd),
        environment(target.environment),
        lease(target.lease),
        grace(stop_grace),
        confined(target.confined) {}

  std::string command;
  std::vector<std::string> args;
  std::string cwd;
  string_map environment;
  /// The descriptor of the `lease` under which it runs, or -1.
  int lease;
  /// The time that it gets after the end of its input, and again after SIGTERM.
  std::chrono::milliseconds grace;
  /// If the program ends by itself, the processes that have left its group may go on running. If
  /// it has to be stopped, so are they.
  bool spares_daemons = false;
  /// If set, it leads a session on a PTY of this size, in the place of three pipes.
  std::optional<terminal_size> terminal;
  protocol::confinement confined;
};

}  // namespace troupe::transports
