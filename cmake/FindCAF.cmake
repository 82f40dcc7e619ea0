# CAF 0.17 ships no CMake package. Defines CAF::core and, where they are installed, CAF::io and
# CAF::openssl.
find_path(CAF_INCLUDE_DIR caf/actor_system.hpp)
foreach(caf_part IN ITEMS core io openssl)
  string(TOUPPER "CAF_${caf_part}_LIBRARY" caf_library)
  find_library(${caf_library} caf_${caf_part})
  if(${caf_library} AND CAF_INCLUDE_DIR)
    set(CAF_${caf_part}_FOUND TRUE)
    if(NOT TARGET CAF::${caf_part})
      add_library(CAF::${caf_part} UNKNOWN IMPORTED)
      set_target_properties(CAF::${caf_part} PROPERTIES
        IMPORTED_LOCATION "${${caf_library}}"
        INTERFACE_INCLUDE_DIRECTORIES "${CAF_INCLUDE_DIR}")
    endif()
  endif()
endforeach()
unset(caf_library)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(CAF
  REQUIRED_VARS CAF_CORE_LIBRARY CAF_INCLUDE_DIR
  HANDLE_COMPONENTS)
