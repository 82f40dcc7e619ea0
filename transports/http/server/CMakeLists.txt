troupe_add_layer(troupe_http_server
  SOURCES
    binding.cpp
    certificate.cpp
    client_stream.cpp
    http_connection.cpp
    http_listener.cpp
    request_reader.cpp
    unsent_budget.cpp
  PUBLIC troupe_transports
  PRIVATE Boost::headers OpenSSL::SSL)
