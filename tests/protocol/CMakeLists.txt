troupe_add_tests(protocol
  SOURCES asking.cpp eras.cpp framing.cpp http.cpp json.cpp ladder.cpp models.cpp naming.cpp
          owning.cpp
  LIBRARIES troupe_protocol rapidcheck)
