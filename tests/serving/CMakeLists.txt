add_executable(test-stdio-server stdio_server.cpp)
target_link_libraries(test-stdio-server PRIVATE troupe_server)

troupe_add_tests(serving
  SOURCES definitions.cpp handlers.cpp offers.cpp patterns.cpp questions.cpp session.cpp
          stdio.cpp translation.cpp
  LIBRARIES troupe_protocol_gateway troupe_server
  NEEDS test-stdio-server)
