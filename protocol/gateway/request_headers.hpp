#pragma once

// What a server checks of MCP's own HTTP headers.

#include <optional>

#include "protocol/http/fields.hpp"
#include "protocol/serving/envelope.hpp"
#include "protocol/serving/incoming_message.hpp"

namespace troupe::protocol {

/// Whether either the header or `_meta` names a revision that has no sessions.
bool is_modern_request(const header_list& headers, json_view meta);

/// Why a modern request's version, method or name is missing, or unlike the headers.
std::optional<rpc_error> check_modern_headers(const header_list& headers,
                                              const incoming_message& request);

/// The same for the arguments that a tool's schema wants repeated in `Mcp-Param-*`.
std::optional<rpc_error> check_argument_headers(const header_list& headers, json_view input_schema,
                                                json_view arguments);

/// The HTTP status for a modern response with this error code, or 0 for a result.
int modern_status(int error_code);

}  // namespace troupe::protocol
