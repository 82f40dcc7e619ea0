troupe_add_layer(troupe_oauth_rules
  SOURCES authorization.cpp challenge.cpp client.cpp crypto.cpp dpop.cpp form.cpp issuer_trust.cpp
          metadata.cpp ssrf_policy.cpp token.cpp
  PUBLIC troupe_protocol
  PRIVATE OpenSSL::Crypto)
