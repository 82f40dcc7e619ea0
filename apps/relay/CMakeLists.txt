add_library(troupe_relay_rules STATIC relay_session.cpp relay_session_restore.cpp)
troupe_expose_folder(troupe_relay_rules PUBLIC)
target_include_directories(troupe_relay_rules PUBLIC
  "$<TARGET_PROPERTY:troupe_protocol,INTERFACE_INCLUDE_DIRECTORIES>")

# One relay runs for each server of each agent, so it must stay small and start quickly. It compiles
# the few shared files that it uses, because linking troupe_protocol would load simdjson and
# OpenSSL.
set(shared protocol/json/view.cpp protocol/json/writer.cpp protocol/text/large_text.cpp
           protocol/text/utf8.cpp protocol/wire/rpc.cpp services/daemon/socket/control_protocol.cpp)
list(TRANSFORM shared PREPEND "${PROJECT_SOURCE_DIR}/")
add_executable(troupe-relay relay_daemon_connection.cpp main.cpp ${shared})
target_compile_definitions(troupe-relay PRIVATE TROUPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(troupe-relay PRIVATE troupe_relay_rules troupe_daemon_protocol troupe_keeper_contract)
