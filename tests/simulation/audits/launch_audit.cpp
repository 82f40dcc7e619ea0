#include "tests/simulation/audits/launch_audit.hpp"

#include <utility>

namespace troupe::simulation {
namespace {

constexpr milliseconds breaker_window{30'000};
constexpr std::size_t most_launches = 26;
constexpr std::size_t most_reconnects = 5;
/// The clock can jump between a permit and its launch.
constexpr std::size_t permitted_earlier = 1;
/// These need no permit, and are at least 15 s apart.
constexpr std::size_t quiet_attempts = 2;

}  // namespace

launch_audit::launch_audit(journal& record, std::string server, bool remote)
    : record_(record),
      server_(std::move(server)),
      launches_{" launches", most_launches + permitted_earlier + (remote ? quiet_attempts : 0)},
      reconnects_{" reconnects", most_reconnects + permitted_earlier} {}

void launch_audit::on_launch() {
  count_in(launches_);
  if (std::exchange(follows_loss_, false)) count_in(reconnects_);
}

void launch_audit::allow_reset() {
  ++launches_.resets;
  ++reconnects_.resets;
}

void launch_audit::allow_one_more() {
  ++launches_.limit;
  ++reconnects_.limit;
}

/// Nothing shows when a reset takes effect, so each is spent as late as possible.
void launch_audit::count_in(window& recent) {
  auto& events = recent.events;
  while (!events.empty() && events.front() + breaker_window <= record_.now) events.pop_front();
  if (events.size() == recent.limit && recent.resets > 0) {
    --recent.resets;
    events.clear();
  }
  events.push_back(record_.now);
  record_.require(events.size() <= recent.limit, "bounded spawns: ", server_, " had ",
                  events.size(), recent.what, " in 30 s");
}

}  // namespace troupe::simulation
