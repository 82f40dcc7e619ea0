troupe_add_layer(troupe_daemon_client
  SOURCES cli_daemon_client.cpp start_stop.cpp
  PUBLIC troupe_daemon
  PRIVATE troupe_config)
