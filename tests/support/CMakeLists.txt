add_library(troupe_test_support STATIC main.cpp process.cpp process_watch.cpp temp_dir.cpp)
troupe_expose_folder(troupe_test_support PUBLIC)
target_link_libraries(troupe_test_support PUBLIC troupe_headers CAF::core Threads::Threads)
target_compile_options(troupe_test_support PRIVATE -O0)
target_compile_definitions(troupe_test_support PUBLIC
  TROUPE_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" TROUPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Apart, so that a program with its own main can link the rest.
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
