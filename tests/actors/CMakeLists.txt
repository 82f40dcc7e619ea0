troupe_add_test_helpers(troupe_stage
  SOURCES fake_server.cpp far_node.cpp stage.cpp stepper.cpp
  LIBRARIES troupe_host troupe_cluster troupe_cluster_protocol troupe_runtime CAF::core)

troupe_add_tests(actors
  SOURCES alarms.cpp call_ids.cpp calls.cpp credentials.cpp handshakes.cpp lifecycle.cpp lifetimes.cpp
          messages.cpp monitors.cpp notifications.cpp odd_servers.cpp questions.cpp reconnects.cpp remote_reconnects.cpp
          scope_handles.cpp scope_model.cpp scopes.cpp snapshots.cpp tasks.cpp tenants.cpp tool_cache.cpp
          tool_lists.cpp hangs.cpp restarts.cpp
          host_hooks.cpp raw_requests.cpp renewed_entries.cpp resource_subscriptions.cpp
  LIBRARIES troupe_stage troupe_daemon_runtime rapidcheck)

# The same tests, with the server actors in another process.
foreach(suite IN ITEMS calls lifetimes reconnects remote_reconnects restarts scopes tasks tool_lists
                       call_ids raw_requests renewed_entries resource_subscriptions)
  add_test(NAME actors.${suite}.on_a_node
           COMMAND "${PROJECT_SOURCE_DIR}/tests/support/run_suite.sh" $<TARGET_FILE:test-actors>
                   -s "^${suite}$")
  set_tests_properties(actors.${suite}.on_a_node PROPERTIES
    FAIL_REGULAR_EXPRESSION "checks: +0[^0-9]" TIMEOUT 600 ENVIRONMENT TROUPE_TEST_FAR_NODE=1)
endforeach()
