#pragma once

#include <string>

#include <troupe/settings.hpp>

namespace troupe::transports {

/// Where `command` leads from `cwd` with the `PATH` of `environment`; empty if to no program.
std::string find_program(const std::string& command, const string_map& environment,
                         const std::string& cwd);

}  // namespace troupe::transports
