#pragma once

#include <map>
#include <string>

#include "apps/troupe/demo/node_process.hpp"
#include "apps/troupe/session/command_context.hpp"

namespace troupe::cli {

/// Two nodes on loopback, and the tour in which one of them is killed.
class demo_cluster {
 public:
  /// Starts the nodes, and gives the configuration with which `current` is to be their coordinator.
  result<config> start(command_context& current, const std::string& folder);

  /// Requires that `current` is open. A signal ends it with `cancelled`.
  result<void> tour(command_context& current);

  /// What to try in the shell afterwards.
  static std::string shell_suggestions(const style& theme);

 private:
  std::map<std::string, node_process> nodes_;
};

}  // namespace troupe::cli
