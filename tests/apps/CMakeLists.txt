troupe_add_tests(apps
  SOURCES arguments.cpp editing.cpp forms.cpp markdown.cpp output.cpp parsing.cpp
  LIBRARIES troupe_chat_command troupe_commands rapidcheck)

troupe_add_tests(cli
  SOURCES cli/calling.cpp cli/completing.cpp cli/configuring.cpp cli/eliciting.cpp
          cli/interactive.cpp cli/listing.cpp cli/reading.cpp cli/scoping.cpp cli/scripts.cpp
          cli/trusting.cpp cli/trying.cpp cli/release_1_0.cpp cli/sharing.cpp
          cli/chat_replays.cpp cli/chatting.cpp
  WITH_ENGINES chatting
  SUPPORT daemon/fixture.cpp support/sandbox.cpp support/terminal.cpp support/transcript.cpp
  LIBRARIES troupe_commands troupe_config troupe_daemon troupe_offline_engines util
  NEEDS troupe_cli faulty-server)

troupe_add_tests(migration
  SOURCES migration/adopted.cpp migration/adopting.cpp
          migration/diagnosing.cpp migration/real_hosts.cpp
          migration/samples.cpp migration/wrapping.cpp
  SUPPORT daemon/fixture.cpp support/sandbox.cpp support/terminal.cpp
  LIBRARIES troupe_commands troupe_config troupe_migration troupe_offline_engines util
  NEEDS troupe_cli faulty-server
  WITH_ENGINES real_hosts)

troupe_add_tests(defaults
  SOURCES defaults/restrictions.cpp defaults/untrusted_folder.cpp defaults/variables.cpp
  SUPPORT daemon/fixture.cpp support/sandbox.cpp
  LIBRARIES troupe_commands troupe_config
  NEEDS troupe_cli faulty-server)

troupe_add_tests(daemon
  SOURCES daemon/commanding.cpp daemon/daemon_rules.cpp daemon/dialling.cpp daemon/ending.cpp
          daemon/inspecting.cpp daemon/isolating.cpp daemon/relaying.cpp
          daemon/restarting.cpp daemon/sharing_servers.cpp daemon/starting.cpp
          daemon/given_roots.cpp daemon/lost_state.cpp daemon/own_state.cpp
  SUPPORT daemon/fixture.cpp support/sandbox.cpp support/terminal.cpp
  LIBRARIES troupe_commands troupe_config troupe_daemon troupe_relay_rules util
  NEEDS troupe_cli faulty-server)

add_test(NAME cli.descriptor_limit
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/descriptor_limit.sh" $<TARGET_FILE:troupe_cli>
                 $<TARGET_FILE:faulty-server>)
