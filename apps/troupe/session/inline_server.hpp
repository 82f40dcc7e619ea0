#pragma once

#include <troupe/config.hpp>

#include "apps/troupe/syntax/command.hpp"

namespace troupe::cli {

/// The configuration for `--url` or `--stdio`: that one server, with the settings of the user's
/// files if those can be read.
result<config> inline_configuration(const invocation& line, load_options sources);

}  // namespace troupe::cli
