#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace troupe::protocol {

/// Reads a number of seconds or an HTTP date, as `Retry-After` and cookies have them. Gives the
/// time from `now` until then, which is between zero and a year.
std::optional<std::chrono::seconds> read_delay(std::string_view text,
                                               std::chrono::system_clock::time_point now);

}  // namespace troupe::protocol
