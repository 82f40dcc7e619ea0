troupe_add_layer(troupe_http_client
  SOURCES
    byte_stream.cpp client.cpp dialer.cpp idle_pool.cpp names.cpp request_head.cpp
    response_parser.cpp tls.cpp
  PUBLIC troupe_transports
  PRIVATE Boost::headers OpenSSL::SSL Threads::Threads)
