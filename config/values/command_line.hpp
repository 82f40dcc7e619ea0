#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <troupe/result.hpp>

namespace troupe::configuration {

/// Splits at white space outside quotes and `${...}`. Fails for what only a shell could run; the
/// error continues a sentence that starts with the field.
result<std::vector<std::string>> split_command_line(std::string_view line);

}  // namespace troupe::configuration
