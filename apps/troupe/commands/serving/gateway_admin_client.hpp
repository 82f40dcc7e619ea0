#pragma once

// What `list`, `ps`, `logs` and `reconnect` need in order to act on a running gateway.

#include "apps/troupe/session/command_context.hpp"

namespace troupe::cli {

/// The `--gateway` of those commands.
parameter gateway_option();

/// Sends a request to `/admin/PATH` of the gateway that `line` names, with the token in
/// `TROUPE_ADMIN_TOKEN`, and gives the JSON of its answer. A signal cancels it.
result<json_text> ask_gateway(command_context& current, const invocation& line,
                              const std::string& method, const std::string& path);

/// The same for an answer that lists servers, which it prints.
result<std::vector<server_info>> print_gateway_servers(command_context& current,
                                                       const invocation& line,
                                                       const std::string& method,
                                                       const std::string& path);

/// The items of `/admin/copies`; if `line` names a `SERVER`, only those of that server.
result<std::vector<json_text>> gateway_copies(command_context& current, const invocation& line);

/// The names of a copy's people, escaped and joined by commas; `-` if it has none.
std::string people_of(const json_text& copy);

}  // namespace troupe::cli
