troupe_add_layer(troupe_remote
  SOURCES
    connector.cpp credential_desk.cpp link_queue.cpp link_responses.cpp link_session.cpp
    wake_watch.cpp
  PUBLIC troupe_http_client)
target_compile_definitions(troupe_remote PRIVATE TROUPE_VERSION="${PROJECT_VERSION}")
