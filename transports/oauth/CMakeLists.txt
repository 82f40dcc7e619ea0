find_package(PkgConfig REQUIRED)
pkg_check_modules(troupe_httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)

troupe_add_layer(troupe_oauth
  SOURCES token_client.cpp discovery.cpp login.cpp redirect_listener.cpp credential_store.cpp web/exchange.cpp
          web/fetcher.cpp web/deadline.cpp web/wire.cpp
  PUBLIC troupe_oauth_rules troupe_transports
  PRIVATE troupe_http_client OpenSSL::SSL PkgConfig::troupe_httplib)
