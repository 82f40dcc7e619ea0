add_executable(conformance-client main.cpp)
target_link_libraries(conformance-client PRIVATE troupe::troupe PkgConfig::troupe_httplib)
target_compile_options(conformance-client PRIVATE -O0)

foreach(group 2025-11-25 2026-07-28 sse-retry 2025-03-26)
  add_test(NAME conformance-client.${group}
           COMMAND "${PROJECT_SOURCE_DIR}/.cache/node/bin/node"
                   "${CMAKE_CURRENT_SOURCE_DIR}/run.mjs" $<TARGET_FILE:conformance-client> ${group})
  set_tests_properties(conformance-client.${group} PROPERTIES TIMEOUT 600)
endforeach()
# It measures a pause of 500 ms to within 200.
set_tests_properties(conformance-client.sse-retry PROPERTIES RUN_SERIAL ON)
