find_package(PkgConfig REQUIRED)
pkg_check_modules(troupe_cjose REQUIRED IMPORTED_TARGET GLOBAL cjose)

troupe_add_layer(troupe_oauth_rules
  SOURCES authorization.cpp challenge.cpp client.cpp crypto.cpp dpop.cpp form.cpp issuer_trust.cpp
          jwt.cpp metadata.cpp sealing.cpp ssrf_policy.cpp token.cpp
  PUBLIC troupe_protocol
  PRIVATE OpenSSL::Crypto PkgConfig::troupe_cjose)
