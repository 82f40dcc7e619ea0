#pragma once

#include <troupe/host.hpp>

#include "actors/runtime/io_services.hpp"
#include "actors/runtime/values.hpp"

namespace caf {
class actor_system;
}

namespace troupe::services {

/// What a host borrows instead of creating it. The default is the host of the public constructor.
struct host_setup {
  /// Default: a system of the host's own, whose actors run on its reactor's thread.
  caf::actor_system* system = nullptr;
  /// Lets tests run the actors on a virtual clock. Requires `system`.
  std::optional<actors::io_services> io;
  /// Makes the host a member of a cluster.
  std::shared_ptr<actors::cluster_host_extension> cluster;
  /// Makes the host a tenant, which shares the supervisor, store and threads of `owner`, and must
  /// end before it. The fields above are then ignored, and so are the options for what it shares:
  /// `store`, `token_store`, `tool_cache`, `on_launch` and `lookup_variable`.
  const host* owner = nullptr;
  actors::tenant_info tenant;
  /// For a host without an `owner`. May be empty.
  actors::io_services::observer_factory observe;
  /// With `io`: makes an in-process server known to its connector, and gives the entry for it. The
  /// host keeps this function until it has ended.
  std::function<server_config(const std::string& name, const local_server&)> add_local_server;
};

/// A host with an `owner`, or with `io` but no `add_local_server`, offers no in-process servers.
host make_host(host_setup setup, config configuration, host_options options);

/// Gives an entry by which `owner` and its tenants can connect to `server`, without adding it to
/// any of them. `key` must be unique in that host.
server_config register_local_server(const host& owner, const std::string& key,
                                    const local_server& server);

}  // namespace troupe::services
