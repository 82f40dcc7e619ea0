troupe_add_layer(troupe_host CAF
  SOURCES
    async/callbacks.cpp
    async/operation.cpp
    async/open_question_table.cpp
    host.cpp
    lists.cpp
    io_provider.cpp
    runtime/approvals.cpp
    runtime/calls.cpp
    runtime/events.cpp
    runtime/logins.cpp
    runtime/runtime.cpp
    runtime/scopes.cpp
    scope.cpp
  PRIVATE troupe_auth troupe_chat_actors troupe_remote troupe_runtime troupe_server Boost::headers Threads::Threads)
target_compile_definitions(troupe_host PRIVATE TROUPE_VERSION="${PROJECT_VERSION}")
