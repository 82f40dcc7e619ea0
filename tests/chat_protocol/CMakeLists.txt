troupe_add_tests(chat_protocol
  SOURCES interleavings.cpp ledger.cpp opencode_turns.cpp recordings.cpp translation.cpp
  SUPPORT invariants.cpp opencode_events.cpp outline.cpp
  LIBRARIES troupe_chat_protocol)
