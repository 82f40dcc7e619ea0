#pragma once

#include <sys/types.h>

#include "apps/keeper/child_spec.hpp"

namespace troupe::keeper {

/// Runs `command` in the server's folder and environment, in a process group of its own, with
/// default signal handling. Returns its id, or -1. The library hears about it if `is_server`.
pid_t launch(const child_spec& spec, const argv_list& command, bool is_server);

}  // namespace troupe::keeper
