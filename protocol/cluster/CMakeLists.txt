troupe_add_layer(troupe_cluster_protocol
  SOURCES parcels.cpp placement.cpp
  PUBLIC troupe_protocol)
