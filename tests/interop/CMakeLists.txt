add_executable(interop-greeter greeter_server.cpp)
target_link_libraries(interop-greeter PRIVATE troupe_server)

add_executable(older-kernel-keeper older_kernel.cpp $<TARGET_OBJECTS:troupe-keeper>)
target_include_directories(older-kernel-keeper PRIVATE
  $<TARGET_PROPERTY:troupe-keeper,INCLUDE_DIRECTORIES>)
target_link_libraries(older-kernel-keeper PRIVATE troupe_keeper_contract)
target_link_options(older-kernel-keeper PRIVATE LINKER:--wrap=syscall,--wrap=unshare)

troupe_add_tests(interop
  SOURCES clients.cpp commands.cpp confining.cpp gateway.cpp providers.cpp remote.cpp replicas.cpp servers.cpp
  SUPPORT node_project.cpp
  LIBRARIES troupe_config troupe_host troupe_transports
  NEEDS faulty-server interop-greeter older-kernel-keeper troupe_cli troupe-keeper)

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
