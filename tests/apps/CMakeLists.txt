troupe_add_tests(apps
  SOURCES arguments.cpp editing.cpp forms.cpp output.cpp parsing.cpp
  LIBRARIES troupe_commands rapidcheck)

troupe_add_tests(cli
  SOURCES cli/calling.cpp cli/completing.cpp cli/configuring.cpp cli/eliciting.cpp
          cli/interactive.cpp cli/listing.cpp cli/reading.cpp cli/scoping.cpp cli/scripts.cpp
          cli/trusting.cpp
  SUPPORT support/sandbox.cpp support/terminal.cpp
  LIBRARIES troupe_commands util
  NEEDS troupe_cli faulty-server)
