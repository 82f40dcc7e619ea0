#pragma once

#include <string>
#include <string_view>

#include <troupe/config.hpp>

namespace troupe::cli {

/// Where `command` leads from `cwd` with the `PATH` of `environment`; empty if to no program.
std::string find_program(const std::string& command, const string_map& environment,
                         const std::string& cwd);

bool is_windows_command(std::string_view command);

}  // namespace troupe::cli
