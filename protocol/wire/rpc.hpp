#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "protocol/json/view.hpp"

namespace troupe::protocol {

/// The id of a request that Troupe sent. Starts at 1.
using request_id = std::int64_t;

namespace rpc_code {
constexpr int parse_error = -32700;
constexpr int invalid_request = -32600;
constexpr int method_not_found = -32601;
constexpr int invalid_params = -32602;
constexpr int internal_error = -32603;
constexpr int header_mismatch = -32020;
constexpr int missing_capability = -32021;
constexpr int unsupported_version = -32022;
}  // namespace rpc_code

/// The members of a JSON-RPC message, found in one pass. They point into its text.
struct rpc_message {
  explicit rpc_message(json_view message);

  bool is_request() const { return method.is_string() && has_id(); }
  bool is_notification() const { return method.is_string() && !has_id(); }
  bool is_reply() const { return method.empty() && !(result.empty() && error.empty()); }
  bool has_id() const { return !id.empty() && !id.is_null(); }

  json_view version, id, method, params, result, error;
};

/// Whether a server may ask this of a client.
constexpr bool is_question(std::string_view method) {
  return method == "elicitation/create" || method == "sampling/createMessage" ||
         method == "roots/list";
}

/// Reads one of Troupe's ids or progress tokens that a peer has returned, even as a string. Gives 0
/// for anything else.
request_id own_id(json_view id);

/// Messages as text on one line, without the line break. `id`, `params`, `result` and `data` are
/// JSON text; empty `params` and `data` are left out.
std::string write_request(request_id id, std::string_view method, std::string_view params);
std::string write_notification(std::string_view method, std::string_view params);
std::string write_result(std::string_view id, std::string_view result);
std::string write_error(std::string_view id, int code, std::string_view message,
                        std::string_view data = {});

}  // namespace troupe::protocol
