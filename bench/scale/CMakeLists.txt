add_executable(bench-scale
  chat.cpp hosts.cpp main.cpp meter.cpp sessions.cpp
  ../driver/channel.cpp ../driver/client.cpp ../driver/http_response.cpp)
target_link_libraries(bench-scale
  PRIVATE bench_common troupe_host troupe_chats troupe_gateway troupe_test_tools OpenSSL::SSL)
# It only drives the library, so optimising it further would cost more time than it saves.
target_compile_options(bench-scale PRIVATE -O1)
add_dependencies(bench-scale bench-echo-server)

add_test(NAME bench.scale_verifies_each_kind
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/smoke_test.sh" $<TARGET_FILE:bench-scale>)
set_tests_properties(bench.scale_verifies_each_kind PROPERTIES TIMEOUT 600)
