#pragma once

#include <string>

#include <troupe/host.hpp>

#include "apps/troupe/terminal/console.hpp"

namespace troupe::cli {

/// Host options that log to stderr from the named level upwards; `warning` if it is empty. Records
/// pass through `loop`, so they never land in the middle of a prompt or a spinner.
result<host_options> logging_options(const std::string& level, event_loop& loop, console& screen);

}  // namespace troupe::cli
