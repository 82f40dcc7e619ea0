add_subdirectory(socket)
add_subdirectory(service)

troupe_add_layer(troupe_daemon_runtime CAF
  SOURCES runtime_access.cpp socket_frame_channel.cpp
  PUBLIC troupe_daemon_socket
  PRIVATE troupe_host troupe_chats troupe_runtime Boost::headers)
