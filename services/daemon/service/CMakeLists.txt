find_package(spdlog REQUIRED)

troupe_add_layer(troupe_daemon
  SOURCES chats.cpp exit_deadline.cpp relay_tenant.cpp handshake.cpp log.cpp daemon_process.cpp requests.cpp client_manager.cpp
  PUBLIC troupe_http_server troupe_daemon_runtime
  PRIVATE troupe_host troupe_chats troupe_config troupe_gateway spdlog::spdlog)
