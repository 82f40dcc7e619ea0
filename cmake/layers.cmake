# Makes a wrong include fail the build. The source root is on nobody's include path: a target
# sees its own folder and those of the layers it links, through links in the build tree.

set(TROUPE_NO_CAF_DIR "${PROJECT_BINARY_DIR}/layers/no_caf")
file(CONFIGURE OUTPUT "${TROUPE_NO_CAF_DIR}/caf/config.hpp"
     CONTENT "#error \"This layer may not include CAF\"\n")

# Lets `target` include the current folder's headers by their path from the source root.
function(troupe_expose_folder target visibility)
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  set(root "${PROJECT_BINARY_DIR}/layers/${target}")
  get_filename_component(parent "${root}/${folder}" DIRECTORY)
  file(MAKE_DIRECTORY "${parent}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${root}/${folder}" SYMBOLIC)
  target_include_directories(${target} ${visibility} "${root}")
endfunction()

# troupe_add_layer(NAME [CAF] SOURCES ... [PUBLIC libraries...] [PRIVATE libraries...])
function(troupe_add_layer name)
  cmake_parse_arguments(arg "CAF" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(${name} STATIC ${arg_SOURCES})
  troupe_expose_folder(${name} PUBLIC)
  target_link_libraries(${name} PUBLIC troupe_headers ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(arg_CAF)
    target_link_libraries(${name} PRIVATE CAF::core)
    troupe_use_precompiled_headers(${name} caf)
  else()
    target_include_directories(${name} PRIVATE "${TROUPE_NO_CAF_DIR}")
    troupe_use_precompiled_headers(${name} std)
  endif()
endfunction()
