find_library(WSLAY_LIBRARY wslay REQUIRED)

troupe_add_layer(troupe_websocket
  SOURCES websocket.cpp
  PUBLIC troupe_http_server
  PRIVATE ${WSLAY_LIBRARY})
