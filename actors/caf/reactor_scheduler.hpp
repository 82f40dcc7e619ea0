#pragma once

#include <memory>

#include "transports/io/reactor.hpp"

namespace caf {
class actor_system;
}

namespace troupe::actors {
class membership;
}

namespace troupe::services {

/// An actor system whose actors and timers run on the reactor's thread, so that a message from a
/// pipe reaches its caller without changing threads. Destroying it stops the reactor.
std::shared_ptr<caf::actor_system> make_reactor_system(transports::reactor& io,
                                                       const actors::membership* cluster = nullptr);

}  // namespace troupe::services
