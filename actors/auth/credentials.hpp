#pragma once

#include "actors/runtime/interfaces.hpp"
#include "actors/runtime/io_services.hpp"

namespace troupe::actors {

credentials_actor spawn_credentials(caf::actor_system& system, shared<io_services> io);

}  // namespace troupe::actors
