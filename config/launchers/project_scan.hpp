#pragma once

#include <map>
#include <string>
#include <utility>

#include <troupe/config.hpp>

#include "config/policy/trust.hpp"
#include "config/values/context.hpp"

namespace troupe::configuration {

/// Has each entry that must take no code from the project, by its file and name.
using project_code_scan = std::map<std::pair<std::string, std::string>, project_code>;

/// Scans the user's own entries, unless the folder is trusted. It skips an entry that a program
/// made, or that is in a project's file which the user named, since somebody chose that entry for
/// this folder. Blocks.
project_code_scan scan_project_code(const config& loaded, const fingerprint_set& trusted);

}  // namespace troupe::configuration
