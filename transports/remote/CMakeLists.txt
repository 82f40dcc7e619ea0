troupe_add_layer(troupe_remote
  SOURCES
    auth_header_state.cpp connector.cpp suspend_monitor.cpp transport_queue.cpp
    transport_responses.cpp transport_session.cpp transport_session_check.cpp
  PUBLIC troupe_http_client troupe_oauth_rules)
target_compile_definitions(troupe_remote PRIVATE TROUPE_VERSION="${PROJECT_VERSION}")
