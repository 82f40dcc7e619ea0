troupe_add_test_helpers(troupe_chat_puppet
  SOURCES support/listener.cpp support/puppet.cpp
  LIBRARIES troupe_chat_outline troupe_chats)

add_executable(killed-restore support/killed_restore.cpp)
target_link_libraries(killed-restore PRIVATE troupe_chat_transports)
target_link_options(killed-restore PRIVATE LINKER:--wrap=renameat,--wrap=unlinkat)

troupe_add_tests(chat
  SOURCES
    accounts.cpp acp.cpp checkpoints.cpp claude.cpp daemon_chats.cpp engine_caps.cpp freezing.cpp
    full_disk.cpp opencode.cpp options.cpp preview_runs.cpp restores.cpp routes.cpp setups.cpp
    transcripts.cpp turns.cpp
  SUPPORT support/engine_checks.cpp support/engine_limits.cpp support/engine_options.cpp
  LIBRARIES troupe_chat_puppet troupe_chat_transports troupe_offline_engines troupe_transports
            troupe_wire_client
  NEEDS example-chat_host faulty-server killed-restore troupe_cli
  WITH_ENGINES acp claude daemon_chats opencode)
