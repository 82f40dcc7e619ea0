troupe_add_layer(troupe_chat_protocol
  SOURCES
    claude_normaliser.cpp
    opencode/calls.cpp
    opencode/normaliser.cpp
    opencode/recovery.cpp
    opencode/reply.cpp
    opencode/tools.cpp
    opencode/turn.cpp
    opencode/words.cpp
    read_message.cpp
    recording.cpp
    records.cpp
    replay.cpp
    turn_ledger.cpp
    write_message.cpp
  PUBLIC troupe_protocol)
