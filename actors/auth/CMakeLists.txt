troupe_add_layer(troupe_auth CAF
  SOURCES credentials.cpp logins.cpp tokens.cpp
  PUBLIC troupe_runtime
  PRIVATE troupe_oauth)
