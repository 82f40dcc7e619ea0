#pragma once

#include <string>

#include "apps/troupe/session/command_context.hpp"

namespace troupe::cli {

/// Shows a parallel start, a call, a crash during a write and a crash storm on a host that has
/// the bundled servers. Fails with `cancelled` after a signal, and otherwise if something did not
/// happen as it was about to be told.
result<void> run_tour(command_context& current);

/// What to try in the shell afterwards.
std::string shell_suggestions(const style& theme);

}  // namespace troupe::cli
