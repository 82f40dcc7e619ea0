add_executable(interop-greeter greeter_server.cpp)
target_link_libraries(interop-greeter PRIVATE troupe_server)

troupe_add_tests(interop
  SOURCES clients.cpp commands.cpp gateway.cpp remote.cpp replicas.cpp servers.cpp
  SUPPORT node_project.cpp
  LIBRARIES troupe_host
  NEEDS faulty-server interop-greeter troupe_cli troupe-keeper)
