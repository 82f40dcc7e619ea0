add_library(troupe_test_tools STATIC
  fork.cpp network.cpp process.cpp process_watch.cpp temp_dir.cpp watchdog.cpp)
troupe_expose_folder(troupe_test_tools PUBLIC)
target_compile_options(troupe_test_tools PRIVATE -O0)
target_compile_definitions(troupe_test_tools PUBLIC
  TROUPE_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" TROUPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_library(troupe_test_support STATIC main.cpp)
target_compile_options(troupe_test_support PRIVATE -O0)
target_link_libraries(troupe_test_support
  PUBLIC troupe_test_tools troupe_headers CAF::core Threads::Threads)

troupe_add_tests(support SOURCES harness.cpp)
