#pragma once

#include <string>

#include <troupe/config.hpp>

namespace troupe::configuration {

/// Reads `NAME=value` lines, with comments, `export` and quotes as dotenv files have them.
/// Values are not expanded.
result<string_map> read_env_file(const std::string& path);

}  // namespace troupe::configuration
