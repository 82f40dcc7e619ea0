troupe_add_layer(troupe_cluster_protocol
  SOURCES chunk_multiplexer.cpp placement.cpp
  PUBLIC troupe_protocol)
