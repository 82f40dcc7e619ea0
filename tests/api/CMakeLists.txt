troupe_add_tests(api
  SOURCES callers.cpp faults.cpp launch_hooks.cpp threading.cpp
  LIBRARIES troupe_host troupe_gateway
  NEEDS faulty-server)
