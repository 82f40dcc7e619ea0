# Defines troupe::troupe and, if CAF 0.17's headers are installed, troupe::caf. To require the latter:
# find_package(troupe REQUIRED COMPONENTS caf)

include(CMakeFindDependencyMacro)
find_dependency(nlohmann_json 3.11)
include("${CMAKE_CURRENT_LIST_DIR}/troupe-targets.cmake")

# A function, so that the variables of the project's own search for CAF stay as they are.
function(troupe_find_caf)
  list(PREPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  find_package(CAF 0.17 EXACT MODULE QUIET)
  if(CAF_FOUND)
    include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/troupe-caf-targets.cmake")
  elseif(CAF_VERSION)
    set(troupe_caf_problem " This project has CAF ${CAF_VERSION}." PARENT_SCOPE)
  endif()
endfunction()
troupe_find_caf()

foreach(troupe_component IN LISTS troupe_FIND_COMPONENTS)
  if(TARGET troupe::${troupe_component})
    set(troupe_${troupe_component}_FOUND TRUE)
  elseif(troupe_FIND_REQUIRED_${troupe_component})
    set(troupe_FOUND FALSE)
    string(CONCAT troupe_NOT_FOUND_MESSAGE "There is no troupe::${troupe_component}. "
           "The one component is caf, which needs CAF 0.17.${troupe_caf_problem}")
  endif()
endforeach()
unset(troupe_component)
unset(troupe_caf_problem)
