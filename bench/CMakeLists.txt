add_library(bench_common STATIC common/flags.cpp common/report.cpp common/workload.cpp)
troupe_expose_folder(bench_common PUBLIC)

add_executable(bench-echo-server echo_server.cpp)
target_link_libraries(bench-echo-server PRIVATE bench_common)

add_executable(bench-pty-relay pty_relay.cpp)

add_executable(bench-driver
  driver/channel.cpp driver/client.cpp driver/http_response.cpp driver/main.cpp)
target_link_libraries(bench-driver PRIVATE bench_common OpenSSL::SSL)

add_executable(bench-library
  library/caller.cpp library/main.cpp library/sharing_host.cpp
  library/small_cluster.cpp)
target_link_libraries(bench-library PRIVATE bench_common troupe_caf_handles troupe_cluster
                                    troupe_test_tools CAF::core)
add_dependencies(bench-library troupe-keeper troupe_cli)

add_executable(bench-upstream soak/upstream.cpp)
target_link_libraries(bench-upstream PRIVATE bench_common)

add_executable(bench-blocked-listener EXCLUDE_FROM_ALL soak/blocked_listener.cpp)
target_link_libraries(bench-blocked-listener PRIVATE troupe_host troupe_config troupe_gateway)

add_executable(bench-linear-costs linear_costs.cpp)
target_link_libraries(bench-linear-costs PRIVATE troupe_stage troupe_test_support)
# The code that it times is in the layers.
target_compile_options(bench-linear-costs PRIVATE -O0)

add_executable(bench-checkpoints checkpoints.cpp)
target_link_libraries(bench-checkpoints PRIVATE troupe_chat_transports troupe_test_tools)

# add_smoke_test(NAME TARGET [OPTION...])
function(add_smoke_test name target)
  add_test(NAME bench.${name}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/smoke_test.sh" $<TARGET_FILE:bench-echo-server>
                   $<TARGET_FILE:${target}> ${ARGN})
  set_tests_properties(bench.${name} PROPERTIES TIMEOUT 600)
endfunction()

add_smoke_test(driver_verifies_replies bench-driver -c 8)
add_smoke_test(library_verifies_awaited_replies bench-library --threads reactor --wait get)
add_smoke_test(library_verifies_replies_in_callbacks bench-library --threads sharing -c 8)
add_smoke_test(library_verifies_replies_through_a_node bench-library --node)
add_subdirectory(scale)
