# The command table names this layer and this layer uses the session, so they link each other.
troupe_add_layer(troupe_chat_command
  SOURCES
    checkpoints.cpp
    command.cpp
    input.cpp
    manage.cpp
    replay.cpp
    slash_commands.cpp
    source.cpp
    prompt.cpp
    watching/markdown.cpp
    watching/prompter.cpp
    watching/event_queue.cpp
    watching/terminal_chat_controller.cpp
    watching/transcript_printer.cpp
    watching/formatting.cpp
  PUBLIC troupe_commands
  PRIVATE troupe_chat_engines troupe_chat_protocol troupe_chats troupe_config)
target_link_libraries(troupe_commands PRIVATE troupe_chat_command)
