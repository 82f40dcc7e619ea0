troupe_add_layer(troupe_actor_support CAF
  SOURCES
    shared_monitor.cpp
    proxy_directory.cpp
  PUBLIC troupe_transports
  PRIVATE Boost::headers)

add_subdirectory(network)
