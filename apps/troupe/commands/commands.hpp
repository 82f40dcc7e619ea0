#pragma once

#include "apps/troupe/syntax/command.hpp"

/// A new command is a file here, a line below and a line in `all_commands`.
namespace troupe::cli::commands {

// servers/
command list();
command reconnect();
command logs();
command login();
command logout();

// calling/
command tools();
command call();
command resources();
command read();
command prompts();
command prompt();

// configuring/
command add();
command remove();
command enable();
command disable();
command reload();
command config();
command trust();

// in_shell/
command status();
command wait();
command scope();
command events();

// serving/, daemon/ and cluster/
command serve();
command token();
command attach();
command daemon_control();
command daemon_process();
command cluster_control();
command node();

// This folder
command shell();
command exit();
command store();
command demo();
command demo_server();
command help();
command complete();

// ../migration/ and ../chat/
command adopt();
command doctor();
command chat();

/// Starts the daemon unless one runs. Prints nothing.
result<void> start_daemon(session& current);

}  // namespace troupe::cli::commands
