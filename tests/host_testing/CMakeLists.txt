troupe_add_tests(host_testing
  SOURCES fake_servers.cpp typed_tools.cpp waiting.cpp
  LIBRARIES troupe_testing)

add_test(NAME host_testing.compile_errors
         COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/compile_errors.sh" "${PROJECT_SOURCE_DIR}/include")
set_tests_properties(host_testing.compile_errors PROPERTIES ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}")
