#pragma once

#include <array>
#include <string_view>

namespace troupe::protocol {

/// From the least severe to the most.
constexpr std::array<std::string_view, 8> log_levels{"debug", "info",     "notice", "warning",
                                                     "error", "critical", "alert",  "emergency"};

}  // namespace troupe::protocol
