troupe_add_layer(troupe_http
  SOURCES tls.cpp
  PUBLIC troupe_transports
  PRIVATE Boost::headers OpenSSL::SSL Threads::Threads)
