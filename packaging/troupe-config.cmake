# Defines troupe::troupe and, if CAF's headers are installed, troupe::caf. To insist on the latter:
# find_package(troupe REQUIRED COMPONENTS caf)

include(CMakeFindDependencyMacro)
find_dependency(nlohmann_json 3.11)
include("${CMAKE_CURRENT_LIST_DIR}/troupe-targets.cmake")

list(PREPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
find_package(CAF MODULE QUIET)
list(POP_FRONT CMAKE_MODULE_PATH)
if(CAF_FOUND)
  include("${CMAKE_CURRENT_LIST_DIR}/troupe-caf-targets.cmake")
endif()

foreach(troupe_component IN LISTS troupe_FIND_COMPONENTS)
  if(TARGET troupe::${troupe_component})
    set(troupe_${troupe_component}_FOUND TRUE)
  elseif(troupe_FIND_REQUIRED_${troupe_component})
    set(troupe_FOUND FALSE)
    set(troupe_NOT_FOUND_MESSAGE
        "There is no troupe::${troupe_component}. The one component is caf, which needs CAF 0.17.")
  endif()
endforeach()
unset(troupe_component)
