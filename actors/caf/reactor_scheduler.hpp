#pragma once

#include <functional>
#include <memory>

#include <caf/fwd.hpp>

#include "transports/io/reactor.hpp"

namespace troupe::actors {

/// Adds message types to a system that is about to start.
using system_preparer = std::function<void(caf::actor_system_config&)>;

/// An actor system whose actors and timers run on the reactor's thread, so that a message from a
/// pipe reaches its caller without changing threads. Destroying it stops the reactor.
std::shared_ptr<caf::actor_system> make_reactor_system(transports::reactor& io,
                                                       const system_preparer& prepare);

}  // namespace troupe::actors
