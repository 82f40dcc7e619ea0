add_subdirectory(serving)

troupe_add_layer(troupe_api CAF
  SOURCES
    bridge/callbacks.cpp
    bridge/port.cpp
    bridge/progress_relay.cpp
    caf.cpp
    host.cpp
    lists.cpp
    machine.cpp
    reactor_scheduler.cpp
    runtime.cpp
    scope.cpp
  PRIVATE troupe_auth troupe_runtime troupe_serving Boost::headers Threads::Threads)
set_property(SOURCE host.cpp PROPERTY COMPILE_DEFINITIONS TROUPE_VERSION="${PROJECT_VERSION}")
