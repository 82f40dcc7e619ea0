#pragma once

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/session/configured_servers.hpp"

namespace troupe::cli::commands {

/// `troupe trust --revoke`.
result<int> revoke_trust(session& current, const configured_servers& known, const invocation& line);

}  // namespace troupe::cli::commands
