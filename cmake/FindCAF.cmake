# CAF 0.17 ships no CMake package. This defines CAF_VERSION, CAF::core and, where they are
# installed, CAF::io and CAF::openssl.

# Sets CAF_VERSION from the headers in `folders`. Later releases have it in build_config.hpp.
function(caf_read_version folders)
  foreach(folder IN LISTS folders)
    string(REGEX REPLACE "^\\$<BUILD_INTERFACE:(.*)>$" "\\1" folder "${folder}")
    foreach(header IN ITEMS config.hpp detail/build_config.hpp)
      if(EXISTS "${folder}/caf/${header}")
        file(STRINGS "${folder}/caf/${header}" line REGEX "^#define CAF_VERSION [0-9]+$")
        if(line MATCHES "[0-9]+")
          math(EXPR major "${CMAKE_MATCH_0} / 10000")
          math(EXPR minor "${CMAKE_MATCH_0} / 100 % 100")
          math(EXPR patch "${CMAKE_MATCH_0} % 100")
          set(CAF_VERSION "${major}.${minor}.${patch}" PARENT_SCOPE)
          return()
        endif()
      endif()
    endforeach()
  endforeach()
endfunction()

find_path(CAF_INCLUDE_DIR caf/actor_system.hpp)
if(TARGET CAF::core)
  # Troupe would be compiled with the CAF that the project has already, so that is the one to check.
  get_target_property(caf_folders CAF::core INTERFACE_INCLUDE_DIRECTORIES)
else()
  set(caf_folders "${CAF_INCLUDE_DIR}")
endif()
caf_read_version("${caf_folders}")

foreach(caf_part IN ITEMS core io openssl)
  string(TOUPPER "CAF_${caf_part}_LIBRARY" caf_library)
  find_library(${caf_library} caf_${caf_part})
  if(${caf_library})
    set(CAF_${caf_part}_FOUND TRUE)
  endif()
endforeach()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(CAF
  REQUIRED_VARS CAF_CORE_LIBRARY CAF_INCLUDE_DIR
  VERSION_VAR CAF_VERSION
  HANDLE_COMPONENTS
  REASON_FAILURE_MESSAGE "Troupe needs CAF 0.17, and one program cannot link two versions of CAF.")

foreach(caf_part IN ITEMS core io openssl)
  string(TOUPPER "CAF_${caf_part}_LIBRARY" caf_library)
  if(CAF_FOUND AND CAF_${caf_part}_FOUND AND NOT TARGET CAF::${caf_part})
    add_library(CAF::${caf_part} UNKNOWN IMPORTED)
    set_target_properties(CAF::${caf_part} PROPERTIES
      IMPORTED_LOCATION "${${caf_library}}"
      INTERFACE_INCLUDE_DIRECTORIES "${CAF_INCLUDE_DIR}")
  endif()
endforeach()
unset(caf_folders)
unset(caf_library)
