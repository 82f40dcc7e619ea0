troupe_add_layer(troupe_actor_support CAF
  SOURCES
    actor_endpoint.cpp
    shared_monitor.cpp
    actor_bridge.cpp
  PUBLIC troupe_transports
  PRIVATE Boost::headers)

add_subdirectory(network)
