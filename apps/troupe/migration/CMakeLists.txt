troupe_add_layer(troupe_migration
  SOURCES
    adopt/command.cpp
    adopt/git.cpp
    adopt/adoption_record_store.cpp
    adopt/obstacles.cpp
    adopt/plan.cpp
    adopt/report.cpp
    adopt/splices.cpp
    doctor/command.cpp
    doctor/defaults.cpp
    doctor/findings.cpp
    doctor/schemas.cpp
    doctor/server_report.cpp
    doctor/sharing_notes.cpp
    doctor/tool_tokens.cpp
    programs.cpp
  PRIVATE troupe_host troupe_commands troupe_config troupe_protocol_gateway troupe_transports)
# Only for the table of commands.
target_link_libraries(troupe_commands PRIVATE troupe_migration)
