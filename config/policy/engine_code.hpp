#pragma once

#include <string>
#include <vector>

#include <troupe/config.hpp>

namespace troupe::configuration {

/// The files, in `folder` or above it, through which OpenCode loads or fetches code even when it is
/// told to ignore a project's settings. Those in the home folder itself are the user's own, and are
/// left out. Blocks.
std::vector<std::string> engine_code_in(const std::string& folder, const string_map& environment);

/// The same for an engine that obeys any file or folder with one of these names.
std::vector<std::string> files_in_or_above(const std::string& folder, const string_map& environment,
                                           const std::vector<std::string>& names);

}  // namespace troupe::configuration
