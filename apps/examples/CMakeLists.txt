# An installed copy of this folder is a project of its own:
#   cmake -S examples -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.25)
  project(troupe_examples LANGUAGES CXX)
  find_package(troupe REQUIRED COMPONENTS caf)
endif()

foreach(example IN ITEMS caf_application chat_host coroutine_host in_process_server minimal_host
                         sub_agents)
  add_executable(example-${example} ${example}.cpp)
  target_link_libraries(example-${example} PRIVATE troupe::troupe)
  # They are built to be tested, and spend their time in the library.
  target_compile_options(example-${example} PRIVATE -O0)
endforeach()
target_link_libraries(example-caf_application PRIVATE troupe::caf)

find_package(PkgConfig REQUIRED)
pkg_check_modules(example_httplib REQUIRED IMPORTED_TARGET cpp-httplib)
add_executable(example-agent agent/main.cpp)
target_link_libraries(example-agent PRIVATE troupe::troupe PkgConfig::example_httplib)
add_executable(example-agent_test agent/agent_test.cpp)
target_link_libraries(example-agent_test PRIVATE troupe::troupe)
target_compile_options(example-agent PRIVATE -O0)
target_compile_options(example-agent_test PRIVATE -O0)
