troupe_add_layer(troupe_runtime CAF
  SOURCES
    catalog.cpp
    events.cpp
    scheduler.cpp
    serialize.cpp
    scope/access.cpp
    scope/calls.cpp
    scope/routing.cpp
    scope/view.cpp
    server/attempts.cpp
    server/calls.cpp
    server/clients.cpp
    server/lifecycle.cpp
    server/list_waiters.cpp
    server/cache.cpp
    server/ownership.cpp
    server/credentials.cpp
    server/reports.cpp
    supervisor/children.cpp
    supervisor/idle_copies.cpp
    supervisor/lost_state.cpp
    supervisor/roots.cpp
    supervisor/sharing.cpp
    supervisor/trials.cpp
    values.cpp
    workspace/access.cpp
    workspace/credentials.cpp
    workspace/child_workspace.cpp
    workspace/loading.cpp
    workspace/probe.cpp
    workspace/readiness.cpp
    workspace/requests.cpp
    workspace/registry.cpp
    workspace/servers.cpp
    workspace/tenant.cpp
  PUBLIC troupe_actor_support troupe_config troupe_transports
  PRIVATE Boost::headers)
