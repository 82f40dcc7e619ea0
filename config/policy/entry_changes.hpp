#pragma once

#include "config/policy/select.hpp"

namespace troupe::configuration {

/// Whether the server of `running` may go on serving while that of `changed` starts beside it.
/// That is so only if `changed` may run, takes nothing away that Troupe knows of, and neither
/// entry says that its server can run only once.
bool may_overlap(const selected_server& running, const selected_server& changed);

}  // namespace troupe::configuration
