troupe_add_tests(remote
  SOURCES connections.cpp faults.cpp forbidden.cpp load.cpp refusals.cpp sessions.cpp tls.cpp
          waking.cpp new_entries.cpp
  SUPPORT mock_server.cpp
  LIBRARIES troupe_host troupe_mock_issuer troupe_remote)
