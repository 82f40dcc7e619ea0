# Programs that were written against a release. They are never edited to make a change pass: what a
# later release adds gets a folder of its own.
troupe_add_tests(compatibility
  SOURCES
    release_1_0/actors.cpp
    release_1_0/chatting.cpp
    release_1_0/clustering.cpp
    release_1_0/hosting.cpp
    release_1_0/serving.cpp
    release_1_0/stored_home.cpp
    release_1_0/values.cpp
  LIBRARIES troupe::caf troupe_mock_issuer SQLite::SQLite3
  NEEDS faulty-server troupe-network)

add_test(NAME compatibility.covers_api
         COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/covers_api.sh" "${PROJECT_BINARY_DIR}")
