troupe_add_layer(troupe_chat_actors CAF
  SOURCES
    conversation_checkpoints.cpp
    conversation_commands.cpp
    conversation_engine.cpp
    conversation_options.cpp
    conversation_reads.cpp
    conversation_turns.cpp
    engine_supervisor.cpp
    manager.cpp
    serialize.cpp
  PUBLIC troupe_chat_transports troupe_runtime)
