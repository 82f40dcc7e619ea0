#pragma once

#include <string>

#include "apps/troupe/syntax/command.hpp"
#include "apps/troupe/terminal/style.hpp"

namespace troupe::cli {

/// Such as `troupe tools [SERVER] [--search TEXT]`.
std::string usage_line(const command& target, command_source where);

/// The help for one command, or the overview if `target` is null.
std::string help_text(const command* target, command_source where, const style& theme);

}  // namespace troupe::cli
