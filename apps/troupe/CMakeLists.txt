find_package(CLI11 REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)

troupe_add_layer(troupe_commands
  SOURCES
    commands/calling/call.cpp
    commands/calling/prompts.cpp
    commands/calling/resources.cpp
    commands/calling/tools.cpp
    commands/cluster/cluster.cpp
    commands/cluster/node.cpp
    commands/commands.cpp
    commands/complete.cpp
    commands/configuring/add.cpp
    commands/configuring/config.cpp
    commands/configuring/edit.cpp
    commands/configuring/reload.cpp
    commands/configuring/revoke.cpp
    commands/configuring/trust.cpp
    commands/daemon/attach.cpp
    commands/daemon/calls.cpp
    commands/daemon/copies.cpp
    commands/daemon/daemon.cpp
    commands/daemon/ps.cpp
    commands/demo.cpp
    commands/help.cpp
    commands/in_shell/events.cpp
    commands/in_shell/scope.cpp
    commands/in_shell/status.cpp
    commands/servers/list.cpp
    commands/servers/login.cpp
    commands/servers/logs.cpp
    commands/servers/reconnect.cpp
    commands/serving/file_exposure.cpp
    commands/serving/gateway_admin_client.cpp
    commands/serving/serve_log_writer.cpp
    commands/serving/serve.cpp
    commands/serving/token.cpp
    commands/serving/token_file.cpp
    commands/shell.cpp
    commands/store.cpp
    demo/cluster_tour.cpp
    demo/node_process.cpp
    demo/servers.cpp
    demo/presenter.cpp
    demo/tour.cpp
    dispatch.cpp
    editing/completion.cpp
    editing/history_file.cpp
    editing/line_editor.cpp
    output/advice.cpp
    output/content.cpp
    output/entries.cpp
    output/failure.cpp
    output/private_temp_folder.cpp
    output/servers.cpp
    output/table.cpp
    output/tool_details.cpp
    output/tools.cpp
    questions/form.cpp
    questions/prompter.cpp
    schema/arguments.cpp
    schema/schema.cpp
    session/configured_servers.cpp
    session/inline_server.cpp
    session/logging.cpp
    session/server_editor.cpp
    session/trust_review.cpp
    session/shell_scope_set.cpp
    session/command_context.cpp
    shell/recent_host_events.cpp
    shell/shell.cpp
    syntax/command.cpp
    syntax/help.cpp
    syntax/parser.cpp
    syntax/words.cpp
    terminal/browser.cpp
    terminal/console.cpp
    terminal/event_loop.cpp
    terminal/style.cpp
  PUBLIC troupe_daemon_client troupe_protocol
  PRIVATE troupe_host troupe_chats troupe_cluster troupe_config troupe_gateway
          troupe_oauth troupe_protocol_gateway troupe_transports
          CLI11::CLI11 ${EDIT_LIBRARY})
# CLI11 is slow to compile, so an edit of a command must not compile it again.
set_source_files_properties(syntax/parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(chat)
add_subdirectory(migration)
add_subdirectory(web)

add_executable(troupe_cli main.cpp)
set_target_properties(troupe_cli PROPERTIES OUTPUT_NAME troupe)
target_link_libraries(troupe_cli PRIVATE troupe_commands)
add_dependencies(troupe_cli troupe-keeper troupe-relay)
