troupe_add_layer(troupe_chat_transports
  SOURCES
    claude_driver.cpp engine_driver.cpp engine_files.cpp engines.cpp opencode_api.cpp
    opencode_driver.cpp opencode_event_stream.cpp opencode_shell.cpp transcript_removal.cpp transcripts.cpp
    user_variables.cpp
  PUBLIC troupe_chat_protocol troupe_transports
  PRIVATE troupe_http_client)
