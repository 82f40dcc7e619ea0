add_library(troupe_mock_issuer STATIC issuer.cpp)
troupe_expose_folder(troupe_mock_issuer PUBLIC)
target_compile_options(troupe_mock_issuer PRIVATE -O0)
target_link_libraries(troupe_mock_issuer
  PRIVATE troupe_oauth_rules troupe_test_tools OpenSSL::SSL PkgConfig::troupe_httplib Threads::Threads)
