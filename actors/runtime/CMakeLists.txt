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
    server/life.cpp
    server/list_errands.cpp
    server/memory.cpp
    server/ownership.cpp
    server/renewals.cpp
    server/reports.cpp
    supervisor/children.cpp
    supervisor/departures.cpp
    supervisor/lost_state.cpp
    supervisor/roots.cpp
    supervisor/sharing.cpp
    supervisor/trials.cpp
    values.cpp
    workspace/access.cpp
    workspace/credentials.cpp
    workspace/following.cpp
    workspace/loading.cpp
    workspace/probe.cpp
    workspace/readiness.cpp
    workspace/requests.cpp
    workspace/roster.cpp
    workspace/servers.cpp
    workspace/tenancy.cpp
  PUBLIC troupe_actor_support troupe_config troupe_transports
  PRIVATE Boost::headers)
