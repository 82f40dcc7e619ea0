troupe_add_layer(troupe_cluster_actors CAF
  SOURCES
    node_worker/coordinator.cpp
    node_worker/servers.cpp
    workspace_replica/requests.cpp
    workspace_replica/routes.cpp
    dispatcher/nodes.cpp
    dispatcher/servers.cpp
    route_publisher.cpp
    peer_bridge_set.cpp
    member.cpp
    peers.cpp
    serialize.cpp
  PUBLIC troupe_cluster_transports troupe_runtime
  PRIVATE troupe_cluster_protocol Boost::headers)
