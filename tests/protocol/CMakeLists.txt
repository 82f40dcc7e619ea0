troupe_add_tests(protocol
  SOURCES asking.cpp eras.cpp framing.cpp http.cpp json.cpp ladder.cpp models.cpp naming.cpp
          owning.cpp searching.cpp
  LIBRARIES troupe_protocol_gateway rapidcheck)
target_compile_definitions(test-protocol PRIVATE
  TROUPE_SEARCH_DATA="${PROJECT_SOURCE_DIR}/tests/data/tool-search")
