troupe_add_tests(api
  SOURCES faults.cpp threading.cpp
  LIBRARIES troupe_host
  NEEDS faulty-server)
