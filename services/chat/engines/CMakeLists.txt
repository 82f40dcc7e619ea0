troupe_add_layer(troupe_chat_engines
  SOURCES
    account_files.cpp
    account_login.cpp
    built_in_engine_session.cpp
    engine_driver.cpp
    engine_table.cpp
    acp/agents.cpp
    acp/driver.cpp
    claude/definition.cpp
    claude/driver.cpp
    opencode/api.cpp
    opencode/definition.cpp
    opencode/driver.cpp
    opencode/event_stream.cpp
    opencode/session_files.cpp
    opencode/shell.cpp
  PUBLIC troupe_chat_protocol troupe_transports
  PRIVATE troupe_config troupe_http_client)
