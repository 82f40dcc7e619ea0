# The samples are built as the library was.
get_directory_property(flags LINK_OPTIONS)
list(JOIN flags " " flags)

foreach(script IN ITEMS links reference runner_test samples)
  add_test(NAME docs.${script}
           COMMAND "${PROJECT_SOURCE_DIR}/tests/engines/loopback_only.sh"
                   "${PROJECT_SOURCE_DIR}/.cache/node/bin/node" --test-reporter=spec
                   "${CMAKE_CURRENT_SOURCE_DIR}/${script}.js" "${PROJECT_BINARY_DIR}")
  set_tests_properties(docs.${script} PROPERTIES
    TIMEOUT 600 ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS} ${flags}")
endforeach()
set_tests_properties(docs.samples PROPERTIES LABELS engines COST 100)
