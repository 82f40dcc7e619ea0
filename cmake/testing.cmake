find_package(rapidcheck REQUIRED)

# troupe_add_tests(NAME SOURCES ... [SUPPORT ...] [LIBRARIES ...] [NEEDS targets...]
#                  [WITH_ENGINES suites...])
# Builds test-NAME. Each of SOURCES is one suite, and the CTest test NAME.FILE. Those that run a real
# chat engine get a network of their own and the label `engines`, and start first.
function(troupe_add_tests name)
  cmake_parse_arguments(arg "" "" "SOURCES;SUPPORT;LIBRARIES;NEEDS;WITH_ENGINES" ${ARGN})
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
    set(run "${PROJECT_SOURCE_DIR}/tests/support/run_suite.sh" $<TARGET_FILE:${target}>
            -s "^${suite}$")
    if(suite IN_LIST arg_WITH_ENGINES)
      add_test(NAME ${name}.${suite}
               COMMAND "${PROJECT_SOURCE_DIR}/tests/engines/loopback_only.sh" ${run})
      set_tests_properties(${name}.${suite} PROPERTIES
        LABELS engines COST 100 ENVIRONMENT TROUPE_TEST_SECONDS=300)
    else()
      add_test(NAME ${name}.${suite} COMMAND ${run})
    endif()
    # CAF reports success for a suite that ran nothing.
    set_tests_properties(${name}.${suite} PROPERTIES
      FAIL_REGULAR_EXPRESSION "checks: +0[^0-9]" TIMEOUT 600)
    set_property(TEST ${name}.${suite} APPEND PROPERTY ENVIRONMENT "RC_PARAMS=seed=20260728")
  endforeach()
endfunction()

# troupe_add_test_helpers(TARGET SOURCES ... [LIBRARIES ...])
# Code of this folder that the tests of other folders use too.
function(troupe_add_test_helpers target)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_library(${target} STATIC ${arg_SOURCES})
  troupe_expose_folder(${target} PUBLIC)
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PUBLIC troupe_test_tools ${arg_LIBRARIES})
endfunction()
