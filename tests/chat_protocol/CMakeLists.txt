troupe_add_test_helpers(troupe_chat_outline
  SOURCES invariants.cpp outline.cpp
  LIBRARIES troupe_chat_protocol)

troupe_add_tests(chat_protocol
  SOURCES diffs.cpp events.cpp interleavings.cpp sanitizer.cpp opencode_turns.cpp recordings.cpp
          translation.cpp
  SUPPORT opencode_events.cpp
  LIBRARIES troupe_chat_outline)
