troupe_add_layer(troupe_cluster CAF
  SOURCES cluster.cpp
  PUBLIC troupe_cluster_actors
  PRIVATE troupe_host Boost::headers)
