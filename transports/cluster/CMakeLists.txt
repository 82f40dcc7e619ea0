troupe_add_layer(troupe_cluster_transports
  SOURCES certificates.cpp network.cpp revocation_list.cpp
  PUBLIC troupe_transports
  PRIVATE troupe_http_server OpenSSL::Crypto ${CMAKE_DL_LIBS})
add_dependencies(troupe_cluster_transports troupe-network)
