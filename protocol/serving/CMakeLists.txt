find_package(PkgConfig REQUIRED)
pkg_check_modules(troupe_pcre2 REQUIRED IMPORTED_TARGET GLOBAL libpcre2-8>=10.33)

troupe_add_layer(troupe_protocol_serving
  SOURCES
    envelope.cpp
    listings.cpp
    results.cpp
    schema/check.cpp
    schema/pattern.cpp
    schema/read.cpp
    schema/values.cpp
    server_session.cpp
    server_session_calls.cpp
    subscriptions.cpp
    uri_template.cpp
  PUBLIC troupe_protocol
  PRIVATE PkgConfig::troupe_pcre2)
