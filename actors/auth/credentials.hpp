#pragma once

#include "actors/runtime/interfaces.hpp"
#include "actors/runtime/services.hpp"

namespace troupe::actors {

credentials_actor spawn_credentials(caf::actor_system& system, shared<services> outside);

}  // namespace troupe::actors
