# The public targets. The library is linked from the layers, so nothing is compiled twice and a
# consumer sees none of their include paths, options or dependencies.

set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
add_library(troupe_library SHARED "${exports}")
add_library(troupe::troupe ALIAS troupe_library)
set_target_properties(troupe_library PROPERTIES
  OUTPUT_NAME troupe
  EXPORT_NAME troupe
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
  VERSION ${PROJECT_VERSION}
  # Options are structs that gain fields, so each minor version has its own ABI.
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINKER_LANGUAGE CXX
  LINK_DEPENDS "${exports}"
  # The layers that define public functions.
  LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,troupe_caf_handles,troupe_host,troupe_chat_protocol,troupe_chats,troupe_cluster,troupe_config,troupe_gateway,troupe_protocol,troupe_server,troupe_testing")
# Only the top layers are named: GNU ld refuses a whole archive that comes twice.
target_link_libraries(troupe_library PUBLIC nlohmann_json::nlohmann_json
                      PRIVATE troupe_caf_handles troupe_testing)
target_link_options(troupe_library PRIVATE "LINKER:--version-script=${exports}")
target_include_directories(troupe_library INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
math(EXPR json_version "${nlohmann_json_VERSION_MAJOR} * 10000
                        + ${nlohmann_json_VERSION_MINOR} * 100 + ${nlohmann_json_VERSION_PATCH}")
target_compile_definitions(troupe_library INTERFACE
  "$<INSTALL_INTERFACE:TROUPE_NLOHMANN_JSON_VERSION=${json_version}>")
target_compile_features(troupe_library INTERFACE cxx_std_20)

add_library(troupe_caf INTERFACE)
add_library(troupe::caf ALIAS troupe_caf)
set_target_properties(troupe_caf PROPERTIES EXPORT_NAME caf)
target_link_libraries(troupe_caf INTERFACE troupe_library CAF::core)

if(TROUPE_INSTALL)
  include(install.cmake)
  if(PROJECT_IS_TOP_LEVEL AND TARGET troupe_cli)
    include(debian.cmake)
  endif()
endif()
