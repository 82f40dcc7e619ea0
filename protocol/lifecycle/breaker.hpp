#pragma once

#include <deque>
#include <optional>
#include <string>

#include <troupe/settings.hpp>

#include "protocol/time.hpp"

namespace troupe::protocol {

/// The crash-storm breaker of one server. Each function counts one event and, if that is one too
/// many within the sliding window, says why the server must be suspended.
class breaker {
 public:
  std::optional<std::string> count_reconnect(time_point now, const reconnect_settings& rules);

  /// Allows a first launch and a whole ladder for each allowed reconnect.
  std::optional<std::string> count_spawn(time_point now, const reconnect_settings& rules);

 private:
  std::deque<time_point> reconnects_;
  std::deque<time_point> spawns_;
};

}  // namespace troupe::protocol
