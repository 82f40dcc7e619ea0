troupe_add_tests(cluster
  SOURCES admission.cpp bridges.cpp channels.cpp chats.cpp commands.cpp failures.cpp members.cpp
          moving.cpp ownership.cpp reloads.cpp restarts.cpp joined_hosts.cpp revoking.cpp rules.cpp
  SUPPORT networks.cpp test_cluster.cpp
  LIBRARIES troupe_chat_puppet troupe_cluster troupe_cluster_protocol troupe_server troupe_daemon_runtime
  NEEDS faulty-server troupe_cli)

foreach(case IN ITEMS partition throttled)
  add_test(NAME cluster.networks.${case}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/own_network.sh"
                   "${PROJECT_SOURCE_DIR}/tests/support/run_suite.sh" $<TARGET_FILE:test-cluster>
                   -s "^networks$" -t ".*${case}.*")
  set_tests_properties(cluster.networks.${case} PROPERTIES
    FAIL_REGULAR_EXPRESSION "checks: +0[^0-9]" SKIP_RETURN_CODE 77 TIMEOUT 600
    ENVIRONMENT TROUPE_TEST_SECONDS=240)
endforeach()
