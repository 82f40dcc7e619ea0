troupe_add_layer(troupe_http_server
  SOURCES
    http_connection.cpp
    http_server.cpp
    request_reader.cpp
  PUBLIC troupe_transports
  PRIVATE Boost::headers OpenSSL::SSL)
