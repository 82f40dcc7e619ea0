troupe_add_tests(web_rules
  SOURCES access_list.cpp git_output.cpp terminal_history.cpp
  LIBRARIES troupe_web_rules rapidcheck)

# These drive the real page in Chromium, or its socket, on a network of their own.
foreach(suite IN ITEMS access chats engines files git processes recovery servers views work)
  add_test(NAME web.${suite}
           COMMAND "${PROJECT_SOURCE_DIR}/tests/engines/loopback_only.sh"
                   "${PROJECT_SOURCE_DIR}/.cache/node/bin/node" --test-reporter=spec
                   "${CMAKE_CURRENT_SOURCE_DIR}/${suite}.js" "${PROJECT_BINARY_DIR}/bin")
  set_tests_properties(web.${suite} PROPERTIES LABELS engines COST 100 TIMEOUT 900)
endforeach()
