#pragma once

#include <string>
#include <vector>

#include <troupe/status.hpp>

#include "apps/troupe/terminal/style.hpp"
#include "services/daemon/server_copies.hpp"

namespace troupe::cli {

class command_context;
struct invocation;

/// A table, with the reason under each server that is not connected, and its other `copies`.
std::string servers_text(const std::vector<server_info>& servers, const style& theme,
                         const std::vector<daemon::running_copy>& copies = {});
std::string servers_json(const std::vector<server_info>& servers,
                         const std::vector<daemon::running_copy>& copies = {});

/// Such as `copy 3: connected, 2 clients; differs in the project`.
std::string describe(const daemon::running_copy& copy);

/// A server's new status, with the start of the reason.
std::string status_line(const server_info& server, const style& theme);

/// Prints either form. With no servers, says on stderr how to get some.
void print_servers(command_context& current, const std::vector<server_info>& servers,
                   const std::vector<daemon::running_copy>& copies = {});

/// As `command_context::start_servers`. Names on stderr the servers without which a list of tools,
/// resources or prompts would look complete.
result<void> start_for_listing(command_context& current, bool accept_cached);

/// Starts the server that `line` names as `SERVER`, or else all. Cached lists do not count.
result<void> start_for_listing(command_context& current, const invocation& line);

}  // namespace troupe::cli
