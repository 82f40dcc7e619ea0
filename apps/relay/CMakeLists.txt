# One relay runs for each server of each agent, so it stays small: no C++ runtime.
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
add_compile_options(-fno-exceptions -fno-rtti -U_GLIBCXX_ASSERTIONS)

add_library(troupe_relay_rules STATIC buffer.cpp relay_session.cpp json_scan.cpp restore.cpp)
troupe_expose_folder(troupe_relay_rules PUBLIC)

add_executable(troupe-relay daemon_connection.cpp main.cpp
               "${PROJECT_SOURCE_DIR}/services/daemon/socket/control_protocol.cpp")
set_target_properties(troupe-relay PROPERTIES LINKER_LANGUAGE C)
target_compile_definitions(troupe-relay PRIVATE TROUPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(troupe-relay PRIVATE troupe_relay_rules troupe_daemon_protocol troupe_keeper_contract)
