# Implements <troupe/testing.hpp>. Only the library has it.
troupe_add_layer(troupe_testing CAF
  SOURCES fake_process.cpp fake_server.cpp simulation.cpp task_thread.cpp virtual_event_loop.cpp
  PRIVATE troupe_host troupe_runtime troupe_server Boost::headers Threads::Threads)
