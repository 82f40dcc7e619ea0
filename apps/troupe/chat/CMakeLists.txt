# The command table names this layer and this layer uses the session, so they link each other.
troupe_add_layer(troupe_chat_command
  SOURCES
    command.cpp
    input.cpp
    manage.cpp
    replay.cpp
    source.cpp
    talk.cpp
    watching/dialogue.cpp
    watching/feed.cpp
    watching/follower.cpp
    watching/transcript.cpp
    watching/wording.cpp
  PUBLIC troupe_commands
  PRIVATE troupe_chat_protocol troupe_chats troupe_config)
target_link_libraries(troupe_commands PRIVATE troupe_chat_command)
