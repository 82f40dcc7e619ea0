troupe_add_layer(troupe_auth CAF SOURCES credentials.cpp PUBLIC troupe_runtime)
