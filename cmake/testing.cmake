find_package(rapidcheck REQUIRED)

# troupe_add_tests(NAME SOURCES ... [SUPPORT ...] [LIBRARIES ...] [NEEDS targets...])
# Builds test-NAME. Each of SOURCES is one suite, and the CTest test NAME.FILE.
function(troupe_add_tests name)
  cmake_parse_arguments(arg "" "" "SOURCES;SUPPORT;LIBRARIES;NEEDS" ${ARGN})
  set(target test-${name})
  add_executable(${target} ${arg_SOURCES} ${arg_SUPPORT})
  troupe_expose_folder(${target} PRIVATE)
  target_link_libraries(${target} PRIVATE troupe_test_support ${arg_LIBRARIES})
  if(NOT TROUPE_SANITIZE)
    # Optimising test code costs more time than it saves.
    target_compile_options(${target} PRIVATE -O0)
  endif()
  if(arg_NEEDS)
    add_dependencies(${target} ${arg_NEEDS})
  endif()
  foreach(source IN LISTS arg_SOURCES)
    get_filename_component(suite "${source}" NAME_WE)
    add_test(NAME ${name}.${suite} COMMAND ${target} -n -r 120 -s "^${suite}$")
    # CAF reports success for a suite that ran nothing.
    set_tests_properties(${name}.${suite} PROPERTIES
      FAIL_REGULAR_EXPRESSION "checks: +0[^0-9]" TIMEOUT 600 ENVIRONMENT "RC_PARAMS=seed=20260728")
  endforeach()
endfunction()
