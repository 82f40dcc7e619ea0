# Loaded by transports/cluster/network.cpp, and kept beside the keeper.
add_library(troupe-network MODULE channel_factory.cpp tcp_connect.cpp tls_socket.cpp)
set_target_properties(troupe-network PROPERTIES
  PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
troupe_expose_folder(troupe-network PRIVATE)
target_link_libraries(troupe-network
  PRIVATE troupe_actor_support CAF::core CAF::io CAF::openssl OpenSSL::SSL)
target_link_options(troupe-network PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
