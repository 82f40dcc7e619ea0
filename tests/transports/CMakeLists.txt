add_executable(stdio-host stdio_host.cpp)
target_link_libraries(stdio-host PRIVATE troupe_transports)

if(NOT TROUPE_SANITIZE_THREADS)
  # ThreadSanitizer gives false reports on CAF.
  set(network_suite network.cpp)
  set(network_layer troupe_cluster_transports)
endif()

troupe_add_tests(transports
  SOURCES
    commands.cpp containers.cpp crossed_close.cpp file_watcher.cpp hosts.cpp http_parsers.cpp
    keeper.cpp outbox.cpp
    reactor.cpp route_table.cpp stdio_ends.cpp stdio_traffic.cpp store.cpp closable_executor.cpp
    thread_pool.cpp tls.cpp watched_fd.cpp
    ${network_suite}
  SUPPORT stdio_fixture.cpp
  LIBRARIES troupe_http_client troupe_http_server ${network_layer} OpenSSL::SSL
  NEEDS faulty-server stdio-host)

if(TROUPE_SANITIZE_THREADS)
  # The one suite of the HTTP client that needs no actors, without the rest of its program.
  troupe_add_tests(connections
    SOURCES ../remote/connections.cpp
    SUPPORT ../remote/mock_server.cpp
    LIBRARIES troupe_remote)
  target_include_directories(test-connections PRIVATE "${PROJECT_BINARY_DIR}/layers/test-remote")
  get_directory_property(suites TESTS)
  set_tests_properties(${suites} PROPERTIES LABELS no_actors)
endif()
