#pragma once

// The ways to make a host that the public constructor does not offer. `host.cpp` defines them.

#include <troupe/host.hpp>

#include "actors/runtime/io_services.hpp"
#include "actors/runtime/values.hpp"

namespace caf {
class actor_system;
}

namespace troupe::services {

/// A host whose actors run in the application's actor system.
host make_host_in_system(caf::actor_system& system, config configuration, host_options options);

/// A host with the caller's actor system and I/O, so that tests can run the actors on a virtual
/// clock. It offers no in-process servers.
host make_host_with_io(caf::actor_system& system, actors::io_services io, config configuration,
                       host_options options);

/// A host that is a member of a cluster.
host make_cluster_host(std::shared_ptr<actors::membership> cluster, config configuration,
                       host_options options);

/// A host that shares the supervisor, store and threads of `owner`, and must end before it. It
/// offers no in-process servers.
host make_tenant_host(const host& owner, actors::tenant_info terms, config configuration,
                      host_options options);

}  // namespace troupe::services
