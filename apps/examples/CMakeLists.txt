foreach(example IN ITEMS caf_application chat_host coroutine_host in_process_server minimal_host
                         sub_agents)
  add_executable(example-${example} ${example}.cpp)
  target_link_libraries(example-${example} PRIVATE troupe::troupe)
  # They are built to be tested, and spend their time in the library.
  target_compile_options(example-${example} PRIVATE -O0)
endforeach()
target_link_libraries(example-caf_application PRIVATE troupe::caf)
