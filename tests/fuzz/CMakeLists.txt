# With TROUPE_FUZZ each target is a libFuzzer program, for scripts/fuzz. Otherwise they are one test.

# troupe_add_fuzzer(NAME SOURCES ... LIBRARIES ...)
# Builds fuzz-NAME, which calls check_NAME.
macro(troupe_add_fuzzer name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  list(APPEND all_checks ${arg_SOURCES})
  list(APPEND all_libraries ${arg_LIBRARIES})
  if(TROUPE_FUZZ)
    add_executable(fuzz-${name} support/entry.cpp ${arg_SOURCES})
    target_compile_definitions(fuzz-${name} PRIVATE TROUPE_FUZZ_TARGET=check_${name})
    target_link_libraries(fuzz-${name} PRIVATE troupe_fuzz_support ${arg_LIBRARIES})
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  endif()
endmacro()

# troupe_take_parsers(TARGET FROM layers... SOURCES ...)
# Stands for these layers. A fuzzer gets only the sources named, since the rest takes minutes.
function(troupe_take_parsers target)
  cmake_parse_arguments(arg "" "" "FROM;SOURCES" ${ARGN})
  if(TROUPE_FUZZ)
    list(TRANSFORM arg_SOURCES PREPEND "${PROJECT_SOURCE_DIR}/")
    add_library(${target} STATIC ${arg_SOURCES})
    target_link_libraries(${target} PUBLIC troupe_protocol)
    foreach(layer IN LISTS arg_FROM)
      target_include_directories(${target} PUBLIC "${PROJECT_BINARY_DIR}/layers/${layer}")
    endforeach()
  else()
    add_library(${target} INTERFACE)
    target_link_libraries(${target} INTERFACE ${arg_FROM})
  endif()
endfunction()

troupe_take_parsers(troupe_stream_parsers
  FROM troupe_daemon_socket troupe_http_client troupe_http_server troupe_transports
  SOURCES services/daemon/socket/control_protocol.cpp transports/http/client/response_parser.cpp
          transports/http/server/request_reader.cpp)
troupe_take_parsers(troupe_word_parsers
  FROM troupe_commands troupe_config
  SOURCES apps/troupe/commands/serving/file_exposure.cpp apps/troupe/commands/serving/token_file.cpp
          apps/troupe/syntax/words.cpp)
troupe_take_parsers(troupe_codec
  FROM troupe_actor_support
  SOURCES actors/caf/codec.cpp)
target_link_libraries(troupe_codec INTERFACE CAF::core)

troupe_add_fuzzer(json
  SOURCES checks/json.cpp
  LIBRARIES troupe_protocol_serving troupe_relay_rules)
troupe_add_fuzzer(streams
  SOURCES checks/http_messages.cpp checks/streams.cpp
  LIBRARIES troupe_cluster_protocol troupe_stream_parsers)
troupe_add_fuzzer(web
  SOURCES checks/oauth.cpp checks/web.cpp
  LIBRARIES troupe_oauth_rules troupe_protocol_gateway)
troupe_add_fuzzer(sessions
  SOURCES checks/client_session.cpp checks/relay.cpp checks/sessions.cpp
  LIBRARIES troupe_protocol_gateway troupe_relay_rules)
troupe_add_fuzzer(chat
  SOURCES checks/chat.cpp
  LIBRARIES troupe_chat_protocol troupe_codec)
troupe_add_fuzzer(config
  SOURCES checks/config.cpp checks/words.cpp
  LIBRARIES troupe_word_parsers troupe_config troupe_protocol_gateway)

if(TROUPE_FUZZ)
  # Objects, because nothing refers to the mutator but a weak symbol.
  add_library(troupe_fuzz_support OBJECT support/mutator.cpp support/tools.cpp)
  troupe_expose_folder(troupe_fuzz_support PUBLIC)
  target_link_libraries(troupe_fuzz_support PUBLIC troupe_protocol)
  target_compile_options(troupe_fuzz_support PRIVATE -fno-sanitize=fuzzer-no-link)
else()
  troupe_add_tests(fuzz
    SOURCES replay.cpp
    SUPPORT ${all_checks} support/tools.cpp
    LIBRARIES ${all_libraries})
  # Never run here, but compiled and linted like the rest.
  add_library(troupe_fuzz_entry OBJECT support/entry.cpp support/mutator.cpp)
  troupe_expose_folder(troupe_fuzz_entry PRIVATE)
  target_compile_definitions(troupe_fuzz_entry PRIVATE TROUPE_FUZZ_TARGET=check_json)
  target_compile_options(troupe_fuzz_entry PRIVATE -O0)
  target_link_libraries(troupe_fuzz_entry PRIVATE troupe_protocol)
endif()
