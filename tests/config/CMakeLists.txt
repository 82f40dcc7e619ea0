troupe_add_tests(config
  SOURCES authorizing.cpp confining.cpp discovery.cpp editing.cpp entries.cpp host_fields.cpp
          importing.cpp launchers.cpp masking.cpp one_server.cpp overlays.cpp reading.cpp
          resolving.cpp restricting.cpp schema.cpp selecting.cpp trusting.cpp
  LIBRARIES troupe_config rapidcheck)
