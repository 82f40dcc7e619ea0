troupe_add_layer(troupe_chats CAF
  SOURCES
    caf.cpp
    chat.cpp
    chats.cpp
    client.cpp
    cluster_desks.cpp
    engines/account_login.cpp
    engines/link.cpp
    engines/room.cpp
    engines/setup.cpp
    engines/workshop.cpp
    http/event_stream.cpp
    http/routes.cpp
    socket.cpp
  PRIVATE troupe_host troupe_cluster troupe_chat_actors troupe_gateway troupe_gateway_link troupe_http_server
          troupe_protocol_gateway Boost::headers)
