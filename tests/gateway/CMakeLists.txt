troupe_add_tests(gateway
  SOURCES crowds.cpp embedding.cpp guards.cpp offering.cpp operating.cpp relaying.cpp sessions.cpp
  SUPPORT support/served.cpp support/wire_client.cpp
  LIBRARIES troupe_api troupe_gateway troupe_protocol_gateway OpenSSL::SSL
  NEEDS conformance-server faulty-server troupe_cli)
