#pragma once

// What a server checks of MCP's own HTTP headers.

#include <optional>

#include "protocol/http/fields.hpp"
#include "protocol/serving/envelope.hpp"
#include "protocol/serving/incoming_message.hpp"

namespace troupe::protocol {

/// Whether either the header or `_meta` names a revision that has no sessions.
bool is_modern_request(const header_list& headers, json_view meta);

/// Checks that a modern request's headers repeat its version, method and name.
std::optional<rpc_error> check_modern_headers(const header_list& headers,
                                              const incoming_message& request);

/// Checks that `Mcp-Param-*` repeat the arguments that the tool's schema marks.
std::optional<rpc_error> check_argument_headers(const header_list& headers, json_view input_schema,
                                                json_view arguments);

/// The HTTP status of a modern response. `error_code` is 0 for a result.
int modern_status(int error_code);

}  // namespace troupe::protocol
