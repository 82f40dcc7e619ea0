#include "protocol/lifecycle/breaker.hpp"

#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

std::optional<std::string> count(std::deque<time_point>& events, time_point now, std::size_t limit,
                                 milliseconds window, const char* what) {
  while (!events.empty() && expiry(events.front(), window) <= now) events.pop_front();
  if (events.size() >= limit)
    return "more than " + std::to_string(limit) + what + " in " + describe(window);
  events.push_back(now);
  return std::nullopt;
}

}  // namespace

std::optional<std::string> breaker::count_reconnect(time_point now,
                                                    const reconnect_settings& rules) {
  return count(reconnects_, now, rules.burst_limit, rules.burst_window, " reconnects");
}

std::optional<std::string> breaker::count_spawn(time_point now, const reconnect_settings& rules) {
  // Even a server that may never reconnect can need a second launch, without the probe.
  const auto limit = std::max<std::size_t>(1 + rules.burst_limit * (rules.ladder.size() + 1), 2);
  return count(spawns_, now, limit, rules.burst_window, " launches");
}

}  // namespace troupe::protocol
