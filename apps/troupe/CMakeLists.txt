find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)

add_subdirectory(daemon)

troupe_add_layer(troupe_commands
  SOURCES
    commands/call.cpp
    commands/cluster/cluster.cpp
    commands/cluster/node.cpp
    commands/commands.cpp
    commands/complete.cpp
    commands/configuring/add.cpp
    commands/configuring/config.cpp
    commands/configuring/edit.cpp
    commands/configuring/reload.cpp
    commands/configuring/trust.cpp
    commands/daemon/attach.cpp
    commands/daemon/chat_source.cpp
    commands/daemon/daemon.cpp
    commands/demo.cpp
    commands/help.cpp
    commands/in_shell/events.cpp
    commands/in_shell/scope.cpp
    commands/in_shell/status.cpp
    commands/list.cpp
    commands/login.cpp
    commands/logs.cpp
    commands/prompts.cpp
    commands/reconnect.cpp
    commands/resources.cpp
    commands/serving/operator_log.cpp
    commands/serving/serve.cpp
    commands/serving/token_file.cpp
    commands/shell.cpp
    commands/tools.cpp
    core/command.cpp
    core/copies.cpp
    core/daemon_client.cpp
    core/dispatch.cpp
    core/entries.cpp
    core/help.cpp
    core/logging.cpp
    core/parser.cpp
    core/scope_set.cpp
    core/session.cpp
    demo/cluster_tour.cpp
    demo/node_process.cpp
    demo/servers.cpp
    demo/stage.cpp
    demo/tour.cpp
    output/content.cpp
    output/entries.cpp
    output/failure.cpp
    output/private_folder.cpp
    output/servers.cpp
    output/tools.cpp
    questions/form.cpp
    questions/interviewer.cpp
    schema/arguments.cpp
    schema/schema.cpp
    shell/completion.cpp
    shell/event_log.cpp
    shell/history_file.cpp
    shell/line_editor.cpp
    shell/shell.cpp
    shell/words.cpp
    terminal/browser.cpp
    terminal/console.cpp
    terminal/event_loop.cpp
    terminal/style.cpp
  PUBLIC troupe_daemon_socket troupe_protocol
  PRIVATE troupe_api troupe_chats troupe_cluster troupe_config troupe_daemon troupe_gateway
          troupe_transports
          CLI11::CLI11 OpenSSL::Crypto spdlog::spdlog ${EDIT_LIBRARY})

add_subdirectory(chat)
add_subdirectory(migration)

add_executable(troupe_cli main.cpp)
set_target_properties(troupe_cli PROPERTIES OUTPUT_NAME troupe)
target_link_libraries(troupe_cli PRIVATE troupe_commands)
add_dependencies(troupe_cli troupe-keeper troupe-relay)
