add_subdirectory(mock)

troupe_add_tests(oauth
  SOURCES commands.cpp issuers.cpp logins.cpp processes.cpp refreshes.cpp rules.cpp web.cpp
          token_stores.cpp
  SUPPORT ../apps/support/sandbox.cpp ../apps/support/terminal.cpp
  LIBRARIES troupe_host troupe_commands troupe_mock_issuer troupe_oauth util ${CMAKE_DL_LIBS}
  NEEDS troupe_cli faulty-server)
target_include_directories(test-oauth PRIVATE "${PROJECT_BINARY_DIR}/layers/test-cli")
