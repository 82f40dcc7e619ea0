add_subdirectory(engines)

troupe_add_layer(troupe_chats CAF
  SOURCES
    actor_client.cpp
    chat.cpp
    chats.cpp
    cluster_router.cpp
    backend/engine_session_handle.cpp
    backend/instructions.cpp
    backend/session_output.cpp
    backend/toolset.cpp
    backend/turn_checkpoint_recorder.cpp
    backend/session_setup.cpp
    backend/backend.cpp
    http/event_stream.cpp
    http/routes.cpp
    socket.cpp
    value_json.cpp
  PRIVATE troupe_host troupe_cluster troupe_chat_actors troupe_chat_engines troupe_gateway
          troupe_http_server troupe_protocol_gateway Boost::headers)
