troupe_add_layer(troupe_daemon
  SOURCES chatting.cpp exit_deadline.cpp guest.cpp identity.cpp log.cpp process.cpp requests.cpp service.cpp
  PUBLIC troupe_http_server troupe_sharing
  PRIVATE troupe_host troupe_chats troupe_config troupe_gateway spdlog::spdlog)
