add_executable(conformance-server inputs.cpp main.cpp offers.cpp)
troupe_expose_folder(conformance-server PRIVATE)
target_link_libraries(conformance-server PRIVATE troupe::troupe)
target_compile_options(conformance-server PRIVATE $<$<NOT:$<BOOL:${TROUPE_SANITIZE}>>:-O0>)

troupe_add_tests(conformance-serving
  SOURCES direct.cpp proxied.cpp
  SUPPORT runner.cpp
  NEEDS conformance-server troupe_cli)
