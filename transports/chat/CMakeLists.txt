troupe_add_layer(troupe_chat_transports
  SOURCES transcript_removal.cpp transcripts.cpp
  PUBLIC troupe_chat_protocol troupe_transports)
