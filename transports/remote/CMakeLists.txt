troupe_add_layer(troupe_remote
  SOURCES
    connector.cpp auth_header_state.cpp transport_queue.cpp transport_responses.cpp transport_session.cpp
    suspend_monitor.cpp
  PUBLIC troupe_http_client)
target_compile_definitions(troupe_remote PRIVATE TROUPE_VERSION="${PROJECT_VERSION}")
