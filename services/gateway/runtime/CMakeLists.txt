troupe_add_layer(troupe_gateway_runtime CAF
  SOURCES runtime_adapter.cpp
  PUBLIC troupe_runtime
  PRIVATE troupe_host Boost::headers)
