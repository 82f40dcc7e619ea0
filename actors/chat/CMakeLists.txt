troupe_add_layer(troupe_chat_actors CAF
  SOURCES manager.cpp engine_supervisor.cpp serialize.cpp conversation_engine.cpp conversation_commands.cpp conversation_turns.cpp
  PUBLIC troupe_chat_transports troupe_runtime)
