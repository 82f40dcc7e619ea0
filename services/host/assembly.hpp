#pragma once

#include <troupe/host.hpp>

#include "actors/runtime/io_services.hpp"
#include "actors/runtime/values.hpp"

namespace caf {
class actor_system;
}

namespace troupe::services {

/// A host whose actors run in a system that is not its own.
host host_in_system(caf::actor_system& system, config configuration, host_options options);

/// A host on any actor system and any outside, which is how the actors are tested on a virtual
/// clock. It offers no in-process servers.
host assemble_host(caf::actor_system& system, actors::io_services outside, config configuration,
                   host_options options);

/// A host of its own that is part of a cluster.
host assemble_member(std::shared_ptr<actors::membership> cluster, config configuration,
                     host_options options);

/// A host that shares the supervisor, store and threads of `owner`, and must end before it. It
/// offers no in-process servers.
host assemble_guest(const host& owner, actors::tenancy terms, config configuration,
                    host_options options);

}  // namespace troupe::services
