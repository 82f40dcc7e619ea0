add_executable(interop-greeter greeter_server.cpp)
target_link_libraries(interop-greeter PRIVATE troupe_server)

troupe_add_tests(interop
  SOURCES clients.cpp commands.cpp gateway.cpp providers.cpp remote.cpp replicas.cpp servers.cpp
  SUPPORT node_project.cpp
  LIBRARIES troupe_host
  NEEDS faulty-server interop-greeter troupe_cli troupe-keeper)

foreach(suite attach merging odd_servers)
  add_test(NAME differential.${suite}
           COMMAND "${PROJECT_SOURCE_DIR}/tests/engines/loopback_only.sh"
                   "${PROJECT_SOURCE_DIR}/.cache/node/bin/node"
                   "${CMAKE_CURRENT_SOURCE_DIR}/differential/${suite}.js" $<TARGET_FILE:troupe_cli>)
  set_tests_properties(differential.${suite} PROPERTIES COST 50 TIMEOUT 600)
endforeach()

add_test(NAME interop.monitoring
         COMMAND "${PROJECT_SOURCE_DIR}/.cache/node/bin/node" "${CMAKE_CURRENT_SOURCE_DIR}/monitoring.js"
                 $<TARGET_FILE:troupe_cli>)
set_tests_properties(interop.monitoring PROPERTIES COST 20 TIMEOUT 300)
