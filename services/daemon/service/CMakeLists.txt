find_package(spdlog REQUIRED)

troupe_add_layer(troupe_daemon
  SOURCES chats.cpp daemon_client_manager.cpp copy_requests.cpp daemon_process.cpp exit_deadline.cpp
          handshake.cpp log.cpp relay_tenant.cpp requests.cpp web.cpp
  PUBLIC troupe_web troupe_http_server troupe_daemon_runtime
  PRIVATE troupe_host troupe_chats troupe_config troupe_gateway spdlog::spdlog)
