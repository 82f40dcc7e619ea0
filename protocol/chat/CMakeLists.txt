troupe_add_layer(troupe_chat_protocol
  SOURCES
    read_message.cpp
    records.cpp
    turn_ledger.cpp
    write_message.cpp
  PUBLIC troupe_protocol)
