troupe_add_layer(troupe_server
  SOURCES
    definition/local_server.cpp
    definition/registered_handler.cpp
    definition/typed_schemas.cpp
    definition/typed_values.cpp
    in_process_connection.cpp
    instance/local_server_instance.cpp
    instance/server_instance_calls.cpp
    instance/methods.cpp
    instance/pending_question.cpp
    instance/reply.cpp
    instance/request.cpp
    instance/would_deadlock.cpp
    serve_stdio.cpp
    stdio_takeover.cpp
  PUBLIC troupe_protocol_serving troupe_transports
  PRIVATE Threads::Threads)
