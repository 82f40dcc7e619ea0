troupe_add_layer(troupe_gateway_link CAF
  SOURCES runtime_link.cpp
  PUBLIC troupe_runtime
  PRIVATE troupe_host Boost::headers)
