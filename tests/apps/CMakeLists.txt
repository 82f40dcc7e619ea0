troupe_add_tests(apps
  SOURCES arguments.cpp editing.cpp output.cpp parsing.cpp
  LIBRARIES troupe_commands rapidcheck)
