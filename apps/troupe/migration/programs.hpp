#pragma once

#include <string_view>

namespace troupe::cli {

bool is_windows_command(std::string_view command);

}  // namespace troupe::cli
