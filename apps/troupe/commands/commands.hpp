#pragma once

#include "apps/troupe/core/command.hpp"

/// A new command is a file here, a line below and a line in `all_commands`.
namespace troupe::cli::commands {

command list();
command status();
command wait();
command tools();
command call();
command resources();
command read();
command prompts();
command prompt();
command reconnect();
command logs();
command login();
command logout();
command add();
command remove();
command enable();
command disable();
command reload();
command config();
command trust();
/// These two are in `migration/`.
command adopt();
command doctor();
command scope();
command events();
command complete();
command chat();
command serve();
command cluster_control();
command node();
command shell();
command attach();
command daemon_control();
command daemon_process();
command demo();
command demo_server();
command help();
command exit();

/// Unless one runs. Prints nothing.
result<void> start_daemon(session& current);

}  // namespace troupe::cli::commands
