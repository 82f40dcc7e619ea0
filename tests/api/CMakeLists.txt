troupe_add_tests(api
  SOURCES faults.cpp threading.cpp
  LIBRARIES troupe_api
  NEEDS faulty-server)
