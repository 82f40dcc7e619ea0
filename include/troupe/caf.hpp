#pragma once

#include <caf/fwd.hpp>
#include <troupe/host.hpp>

namespace troupe {

/// Adds Troupe's message types to the configuration of a system that is yet to be created.
void add_message_types(caf::actor_system_config& system_config);

/// Runs Troupe's actors in `system`. Destroy the host before the system, and not inside an actor.
host start_host(caf::actor_system& system, config configuration, host_options options = {});

}  // namespace troupe
