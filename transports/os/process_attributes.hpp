#pragma once

// A child takes its umask, resource limits and priorities from its parent, which in the daemon is
// not the client that it runs for. So the client describes its own in two variables, and the keeper
// applies them: see keeper_contract.hpp.

#include <troupe/config.hpp>

namespace troupe::transports {

/// Describes this process in its own environment. Call it before there is a second thread.
void export_process_attributes();

/// Copies the two variables into an environment that does not inherit everything.
void pass_process_attributes(const string_map& from, string_map& to);

}  // namespace troupe::transports
