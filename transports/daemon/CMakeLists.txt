troupe_add_layer(troupe_daemon_socket
  SOURCES control.cpp seat.cpp stream.cpp
  PUBLIC troupe_transports)
