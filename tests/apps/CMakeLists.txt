troupe_add_tests(apps
  SOURCES arguments.cpp editing.cpp forms.cpp output.cpp parsing.cpp
  LIBRARIES troupe_commands rapidcheck)

troupe_add_tests(cli
  SOURCES calling.cpp completing.cpp configuring.cpp eliciting.cpp interactive.cpp listing.cpp
          reading.cpp scoping.cpp scripts.cpp trusting.cpp
  SUPPORT support/sandbox.cpp support/terminal.cpp
  LIBRARIES troupe_commands util
  NEEDS troupe_cli faulty-server)
