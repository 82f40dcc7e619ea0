#pragma once

#include <string>

#include "services/daemon/activity_log.hpp"

namespace troupe::daemon {

/// A call as `troupe calls --json` prints it, with its secrets masked. Unless `is_full`, arguments
/// and results of more than a few KiB are left out.
std::string call_json(const activity_log::call& call, bool is_full);

}  // namespace troupe::daemon
