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

/// Those are the user's own entries, while the folder is not trusted. An entry that a program made,
/// or that the user named in a file of the project, is that user's or program's decision. Blocks.
project_code_scan scan_project_code(const config& loaded, const fingerprint_set& trusted);

}  // namespace troupe::configuration
