#pragma once

#include <optional>
#include <string>

#include <troupe/host.hpp>

#include "apps/troupe/terminal/console.hpp"

namespace troupe::cli {

/// The value of `--log-level`; unset for `off`.
result<std::optional<log_level>> log_level_named(const std::string& name);

/// Host options that log to stderr from `level` upwards. Records pass through `loop`, so they never
/// land in the middle of a prompt or a spinner.
host_options logging_options(std::optional<log_level> level, event_loop& loop, console& screen);

}  // namespace troupe::cli
