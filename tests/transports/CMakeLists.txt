add_executable(stdio-host stdio_host.cpp)
target_link_libraries(stdio-host PRIVATE troupe_transports)

troupe_add_tests(transports
  SOURCES
    commands.cpp containers.cpp file_watcher.cpp hosts.cpp keeper.cpp outbox.cpp reactor.cpp
    stdio_ends.cpp stdio_traffic.cpp store.cpp thread_pool.cpp waiting.cpp
  SUPPORT stdio_fixture.cpp
  LIBRARIES troupe_transports
  NEEDS faulty-server stdio-host)
