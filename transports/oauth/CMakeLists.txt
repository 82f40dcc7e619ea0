find_package(PkgConfig REQUIRED)
pkg_check_modules(troupe_httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)

troupe_add_layer(troupe_oauth
  SOURCES blocking_connection.cpp blocking_request.cpp
          credential_store.cpp discovery.cpp guarded_http_client.cpp login.cpp
          redirect_listener.cpp oauth_login_client.cpp web_login.cpp
  PUBLIC troupe_oauth_rules troupe_transports
  PRIVATE troupe_http_client troupe_http_server PkgConfig::troupe_httplib)
