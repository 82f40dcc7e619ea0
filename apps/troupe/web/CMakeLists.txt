troupe_add_layer(troupe_web_command
  SOURCES
    command.cpp
    demo_engine.cpp
    demo_project.cpp
    front_end.cpp
    server_edits.cpp
    server_use.cpp
  PRIVATE troupe_commands troupe_config troupe_migration troupe_web_assets)
# Only for the table of commands and the daemon.
target_link_libraries(troupe_commands PRIVATE troupe_web_command)
