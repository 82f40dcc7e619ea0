find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)

troupe_add_layer(troupe_protocol_gateway
  SOURCES
    access.cpp
    apps.cpp
    batch_response_collector.cpp
    client_view.cpp
    instructions.cpp
    list_cache.cpp
    metrics.cpp
    otlp.cpp
    refusal_quota.cpp
    request_headers.cpp
    resource_map.cpp
    search_tools.cpp
    sign_on.cpp
    tokens.cpp
    trace_context.cpp
    tracing_options.cpp
    translate.cpp
  PUBLIC troupe_protocol_serving)
target_include_directories(troupe_protocol_gateway SYSTEM PRIVATE "${PROTOZERO_INCLUDE_DIR}")
