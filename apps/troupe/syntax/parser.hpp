#pragma once

#include <string>
#include <vector>

#include "apps/troupe/syntax/command.hpp"

namespace troupe::cli {

/// Reads a command with its options and operands, or fails with `usage` and the nearest name.
/// With `--help` or `--version`, required operands may be missing.
result<invocation> parse(const std::vector<std::string>& words, command_source where);

/// Whether the words include `--json`, for reporting a line that cannot be parsed.
bool asks_for_json(const std::vector<std::string>& words);

/// The error for a command that does not exist, or not in that place.
error unknown_command(const std::string& name, command_source where);

}  // namespace troupe::cli
