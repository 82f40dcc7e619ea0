#pragma once

#include <troupe/chat.hpp>

#include "apps/troupe/syntax/command.hpp"

namespace troupe::cli {
class configured_servers;
}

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
command ps();
command calls();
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

// ../migration/, ../chat/ and ../web/
command adopt();
command doctor();
command chat();
command web();

// What several commands share.

/// Reports an edit of `file`, and has the running servers follow it. `verb` is such as `added`.
void report_edit(command_context& current, const std::string& server, std::string_view verb,
                 const std::string& file);

/// `troupe trust --revoke`.
result<int> revoke_trust(command_context& current, const configured_servers& known,
                         const invocation& line);

/// Waits for the turns that run here, for at most `limit` unless that is zero.
inline void drain_chats(const chats& running, milliseconds limit) {
  running.drain().wait_for(limit.count() > 0 ? limit : std::chrono::nanoseconds::max());
}

/// Starts the daemon unless one runs. Prints nothing.
result<void> start_daemon(command_context& current);

}  // namespace troupe::cli::commands
