add_subdirectory(socket)
if(TROUPE_BUILD_CLI OR TROUPE_BUILD_TESTS)
  add_subdirectory(service)
  add_subdirectory(client)
endif()

troupe_add_layer(troupe_daemon_runtime CAF
  SOURCES activity_log.cpp call_json.cpp copy_access.cpp runtime_access.cpp server_copies.cpp socket_frame_channel.cpp
  PUBLIC troupe_daemon_socket
  PRIVATE troupe_host troupe_chats troupe_config troupe_runtime Boost::headers)
