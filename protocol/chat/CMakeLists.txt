troupe_add_layer(troupe_chat_protocol
  SOURCES
    claude_normaliser.cpp
    opencode_calls.cpp
    opencode_normaliser.cpp
    opencode_recovery.cpp
    opencode_reply.cpp
    opencode_tools.cpp
    opencode_turn.cpp
    opencode_words.cpp
    read_message.cpp
    recording.cpp
    records.cpp
    replay.cpp
    turn_ledger.cpp
    write_message.cpp
  PUBLIC troupe_protocol)
