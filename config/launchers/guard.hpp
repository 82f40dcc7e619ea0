#pragma once

#include <string>

#include "config/launchers/project_file_lookup.hpp"
#include "config/values/context.hpp"
#include "protocol/launch.hpp"

namespace troupe::configuration {

/// Keeps a launch from taking code or a launcher's settings from the project. Where a launcher can
/// be told to look elsewhere, this changes `launch`, and the server still runs in `folder`. It sees
/// what the command line and the environment say, and not what a program does. Blocks.
project_code keep_project_code_out(protocol::launch& launch, const project_file_lookup& folder,
                                   const resolve_context& context);

/// The part of an environment that this looks at.
string_map variables_that_find_code(string_map environment);

}  // namespace troupe::configuration
