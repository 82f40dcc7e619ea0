troupe_add_layer(troupe_chats CAF
  SOURCES
    caf.cpp chat.cpp chats.cpp client.cpp cluster_desks.cpp event_stream.cpp link.cpp room.cpp routes.cpp setup.cpp
    socket.cpp workshop.cpp
  PRIVATE troupe_api troupe_cluster troupe_chat_actors troupe_gateway troupe_gateway_link troupe_listener
          troupe_protocol_gateway Boost::headers)
