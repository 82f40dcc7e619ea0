troupe_add_test_helpers(troupe_wire_client
  SOURCES support/wire_client.cpp
  LIBRARIES troupe_protocol OpenSSL::SSL)

troupe_add_tests(gateway
  SOURCES admission.cpp
          crowds.cpp embedding.cpp eras.cpp guards.cpp list_sharing.cpp offering.cpp operating.cpp relaying.cpp
          sessions.cpp people.cpp repairing.cpp steering.cpp telemetry_rules.cpp
  SUPPORT support/served.cpp
  LIBRARIES troupe_host troupe_gateway troupe_protocol_gateway troupe_transports troupe_wire_client
  NEEDS conformance-server faulty-server troupe_cli)
