troupe_add_layer(troupe_http_client
  SOURCES
    client.cpp dialer.cpp connection_pool.cpp dns_resolver.cpp request_head.cpp
    response_parser.cpp
  PUBLIC troupe_transports
  PRIVATE Boost::headers OpenSSL::SSL Threads::Threads)
