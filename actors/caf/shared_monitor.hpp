#pragma once

#include <caf/actor_addr.hpp>

namespace troupe::actors {

/// Use these instead of `monitor` and `demonitor` for an actor that thousands observe. CAF keeps
/// monitors in a list and walks all of it to remove one, whereas these share one entry of the list.
void add_shared_monitor(const caf::actor_addr& observed, const caf::actor_addr& observer);
void remove_shared_monitor(const caf::actor_addr& observed, const caf::actor_addr& observer);

}  // namespace troupe::actors
