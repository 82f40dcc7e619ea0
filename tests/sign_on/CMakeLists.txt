# A real gateway with oidc-provider as its identity provider, on a network of its own.
foreach(suite IN ITEMS clients people tokens)
  add_test(NAME sign_on.${suite}
           COMMAND "${PROJECT_SOURCE_DIR}/tests/engines/loopback_only.sh"
                   "${PROJECT_SOURCE_DIR}/.cache/node/bin/node" --test-reporter=spec
                   "${CMAKE_CURRENT_SOURCE_DIR}/${suite}.js" "${PROJECT_BINARY_DIR}/bin")
  set_tests_properties(sign_on.${suite} PROPERTIES LABELS engines COST 50 TIMEOUT 600)
endforeach()
