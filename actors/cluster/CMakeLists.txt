troupe_add_layer(troupe_cluster_actors CAF
  SOURCES
    agent/coordinator.cpp
    agent/servers.cpp
    branch/requests.cpp
    branch/routes.cpp
    dispatcher/nodes.cpp
    dispatcher/servers.cpp
    herald.cpp
    link/actor_bridge.cpp
    link/bridges.cpp
    member.cpp
    peers.cpp
    serialize.cpp
  PUBLIC troupe_cluster_transports troupe_runtime
  PRIVATE troupe_cluster_protocol Boost::headers)
