troupe_add_layer(troupe_web_rules
  SOURCES access_list.cpp fuzzy_match.cpp git_output.cpp path_text.cpp terminal_history.cpp
  PUBLIC troupe_protocol)
