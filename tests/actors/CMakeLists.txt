troupe_add_tests(actors
  SOURCES calls.cpp credentials.cpp lifecycle.cpp lifetimes.cpp notifications.cpp questions.cpp
          reconnects.cpp remote_reconnects.cpp scope_model.cpp scopes.cpp tasks.cpp tenants.cpp
          tool_lists.cpp
  SUPPORT fake_server.cpp stage.cpp
  LIBRARIES troupe_api troupe_runtime troupe_sharing rapidcheck)
