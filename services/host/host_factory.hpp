#pragma once

#include <troupe/host.hpp>

#include "actors/runtime/io_services.hpp"
#include "actors/runtime/values.hpp"

namespace caf {
class actor_system;
}

namespace troupe::services {

/// A host whose actors run in a system that is not its own.
host make_host_in_system(caf::actor_system& system, config configuration, host_options options);

/// A host on any actor system and any outside, which is how the actors are tested on a virtual
/// clock. It offers no in-process servers.
host make_host_with_io(caf::actor_system& system, actors::io_services io, config configuration,
                       host_options options);

/// A host of its own that is part of a cluster.
host make_cluster_host(std::shared_ptr<actors::membership> cluster, config configuration,
                       host_options options);

/// A host that shares the supervisor, store and threads of `owner`, and must end before it. It
/// offers no in-process servers.
host make_tenant_host(const host& owner, actors::tenant_info terms, config configuration,
                      host_options options);

}  // namespace troupe::services
