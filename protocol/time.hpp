#pragma once

#include <chrono>

namespace troupe::protocol {

/// Nothing in this layer reads a clock: the time is always an argument.
using time_point = std::chrono::steady_clock::time_point;

constexpr time_point never = time_point::max();

/// When a limit that starts now runs out. Zero means no limit.
constexpr time_point expiry(time_point now, std::chrono::milliseconds limit) {
  constexpr std::chrono::years as_good_as_never{100};
  return limit.count() <= 0 || limit > as_good_as_never ? never : now + limit;
}

}  // namespace troupe::protocol
