add_subdirectory(runtime)

troupe_add_layer(troupe_gateway
  SOURCES
    gateway_service.cpp
    gateway.cpp
    http/admin_routes.cpp
    http/request_auditor.cpp
    http/transport.cpp
    http/authenticator.cpp
    http/endpoint.cpp
    http/mcp_routes.cpp
    http/session_table.cpp
    stdio_server_transport.cpp
    in_process_session_factory.cpp
    sessions/ended_call_reporter.cpp
    sessions/server_listing_cache.cpp
    sessions/session_manager.cpp
    sessions/client_session.cpp
    sessions/client_session_calls.cpp
    sessions/client_session_logins.cpp
    sessions/client_session_notifications.cpp
    sessions/client_session_own_methods.cpp
    sessions/client_session_roots.cpp
    sessions/client_session_routes.cpp
    sessions/scope_session_factory.cpp
    sign_on/identity_provider.cpp
    sign_on/jwt_authenticator.cpp
    sign_on/key_cache.cpp
    sign_on/login_flow.cpp
    sign_on/personal_logins.cpp
    tracing/call_tracer.cpp
    tracing/span_exporter.cpp
  PRIVATE troupe_oauth troupe_host troupe_gateway_runtime troupe_http_client troupe_http_server
          troupe_protocol_gateway troupe_server)
