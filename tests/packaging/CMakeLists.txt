troupe_add_tests(packaging SOURCES caf_handles.cpp LIBRARIES troupe::caf NEEDS faulty-server)

set(scripts examples missing_packages)
if(TROUPE_INSTALL AND NOT TROUPE_SANITIZE)
  # These test the build rather than the code.
  list(APPEND scripts boundary debian fetch_content installed other_caf subdirectory)
endif()
foreach(script IN LISTS scripts)
  add_test(NAME packaging.${script}
           COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh" "${PROJECT_BINARY_DIR}")
  set_tests_properties(packaging.${script} PROPERTIES
    TIMEOUT 1800 SKIP_RETURN_CODE 77 ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}")
endforeach()
