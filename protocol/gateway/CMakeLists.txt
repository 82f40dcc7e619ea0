troupe_add_layer(troupe_protocol_gateway
  SOURCES
    access.cpp
    apps.cpp
    batch_response_collector.cpp
    client_view.cpp
    instructions.cpp
    metrics.cpp
    request_headers.cpp
    resource_map.cpp
    search_tools.cpp
    sign_on.cpp
    tokens.cpp
    translate.cpp
  PUBLIC troupe_protocol_serving)
