troupe_add_layer(troupe_daemon_socket
  SOURCES control_protocol.cpp instance_lock.cpp unix_socket_stream.cpp
  PUBLIC troupe_transports)

# Lets the relay include the protocol without linking this layer.
add_library(troupe_daemon_protocol INTERFACE)
troupe_expose_folder(troupe_daemon_protocol INTERFACE)
