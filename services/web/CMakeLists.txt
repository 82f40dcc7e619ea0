troupe_add_layer(troupe_web
  SOURCES
    change_notifier.cpp
    page_connection.cpp
    page_listener.cpp
    page_request.cpp
    project_hosts.cpp
    project_registry.cpp
    saved_state.cpp
    web_context.cpp
    web_service.cpp
    files/file_list.cpp
    operations/accounts.cpp
    operations/chats.cpp
    operations/people.cpp
    operations/projects.cpp
    operations/terminals.cpp
    terminal/terminal_session.cpp
  PUBLIC troupe_web_rules troupe_daemon_runtime troupe_websocket
  PRIVATE troupe_chats troupe_chat_actors troupe_chat_engines troupe_config troupe_host
          troupe_oauth_rules troupe_protocol_gateway)
