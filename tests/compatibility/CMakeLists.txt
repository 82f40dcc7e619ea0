# Programs that follow the documentation of a release, and a home folder that it wrote. They are
# never edited to make a change pass. A new public name needs nothing here.
troupe_add_tests(compatibility
  SOURCES
    release_1_0/actors.cpp
    release_1_0/chatting.cpp
    release_1_0/clustering.cpp
    release_1_0/hosting.cpp
    release_1_0/serving.cpp
    release_1_0/stored_home.cpp
    release_1_0/values.cpp
  LIBRARIES troupe::caf troupe_mock_issuer SQLite3::SQLite3
  NEEDS faulty-server troupe-network)
