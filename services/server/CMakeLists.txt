troupe_add_layer(troupe_server
  SOURCES
    definition/local_server.cpp
    definition/feature.cpp
    local_connection.cpp
    running/server_instance.cpp
    running/server_instance_calls.cpp
    running/methods.cpp
    running/pending_question.cpp
    running/reply.cpp
    running/request.cpp
    running/would_deadlock.cpp
    serve_stdio.cpp
    standard_streams.cpp
  PUBLIC troupe_protocol_serving troupe_transports
  PRIVATE Threads::Threads)
