#pragma once

#include <string>

#include "protocol/chat/checkpoints/ignore_rules.hpp"

namespace troupe::transports {

/// Adds the rules of a file in an open folder, if it can be read. The rules apply to absolute
/// paths.
void add_ignore_file(protocol::ignore_rules& rules, int folder, const std::string& name,
                     std::size_t folder_length);

/// Troupe's own rules and those of the project's repository, down to the folder above the project.
/// `project` is absolute and ends in a slash.
protocol::ignore_rules outer_ignore_rules(const std::string& project, bool is_home);

}  // namespace troupe::transports
