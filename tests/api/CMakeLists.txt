troupe_add_tests(api
  SOURCES faults.cpp launch_hooks.cpp threading.cpp
  LIBRARIES troupe_host
  NEEDS faulty-server)
