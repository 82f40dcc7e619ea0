add_subdirectory(link)

troupe_add_layer(troupe_gateway
  SOURCES
    core.cpp
    gateway.cpp
    http/client.cpp
    http/doorkeeper.cpp
    http/endpoint.cpp
    http/posts.cpp
    line_client.cpp
    local_backend.cpp
    relay/audit.cpp
    relay/directory.cpp
    relay/hub.cpp
    relay/relay.cpp
    relay/relay_calls.cpp
    relay/relay_roots.cpp
    relay/relay_routes.cpp
    relay/scope_backend.cpp
  PRIVATE troupe_host troupe_gateway_link troupe_http_server troupe_protocol_gateway troupe_server)
