troupe_add_tests(apps
  SOURCES arguments.cpp editing.cpp output.cpp parsing.cpp
  LIBRARIES troupe_commands rapidcheck)

troupe_add_tests(cli
  SOURCES calling.cpp interactive.cpp listing.cpp scripts.cpp
  SUPPORT support/sandbox.cpp support/terminal.cpp
  LIBRARIES troupe_commands util
  NEEDS troupe_cli faulty-server)
