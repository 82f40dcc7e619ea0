add_executable(test-simulation
  audits/call_audit.cpp audits/launch_audit.cpp audits/scope_audit.cpp audits/state_audit.cpp
  main.cpp process.cpp process_requests.cpp world.cpp world_events.cpp world_moves.cpp)
troupe_expose_folder(test-simulation PRIVATE)
target_compile_options(test-simulation PRIVATE -O0)
target_link_libraries(test-simulation PRIVATE troupe_stage troupe_gateway_runtime)

add_test(NAME simulation.invariants COMMAND test-simulation run 300)
add_test(NAME simulation.same_trace COMMAND test-simulation twice 40)
set_tests_properties(simulation.invariants simulation.same_trace PROPERTIES TIMEOUT 600)
