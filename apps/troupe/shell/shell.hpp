#pragma once

#include <optional>
#include <set>
#include <string>

#include "apps/troupe/editing/history_file.hpp"
#include "apps/troupe/session/command_context.hpp"

namespace troupe::cli {

/// For `run_shell`.
struct shell_options {
  /// Shown to a person, but not to a script.
  std::string greeting;
  /// Without one, the history lasts as long as the shell.
  std::optional<history_file> history;
  /// Servers that are running already, so the shell need not print their present status.
  std::set<std::string> already_shown;
};

/// Starts the host's servers and runs commands from stdin until it ends. Returns the status of
/// a script's last failure, and zero for a person.
int run_shell(command_context& current, const shell_options& options);

}  // namespace troupe::cli
