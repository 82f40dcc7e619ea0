troupe_add_layer(troupe_runtime CAF
  SOURCES
    catalog.cpp
    events.cpp
    scheduler.cpp
    scope/calls.cpp
    scope/routing.cpp
    scope/view.cpp
    server/attempts.cpp
    server/calls.cpp
    server/clients.cpp
    server/life.cpp
    server/list_errands.cpp
    server/memory.cpp
    server/renewals.cpp
    server/reports.cpp
    supervisor/children.cpp
    supervisor/sharing.cpp
    supervisor/trials.cpp
    support/crowd_monitor.cpp
    support/proxy_directory.cpp
    support/serialize.cpp
    values.cpp
    workspace/loading.cpp
    workspace/readiness.cpp
    workspace/requests.cpp
    workspace/roster.cpp
    workspace/servers.cpp
    workspace/tenancy.cpp
  PUBLIC troupe_config troupe_transports
  PRIVATE Boost::headers)
