#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/wire/log_levels.hpp"
#include "protocol/wire/revisions.hpp"
#include "protocol/wire/rpc.hpp"

namespace troupe::protocol {

namespace rpc_code {
/// Modern clients get `invalid_params` in its place.
constexpr int resource_not_found = -32002;
}  // namespace rpc_code

/// Why a request gets no result.
struct rpc_error {
  int code = rpc_code::internal_error;
  std::string message;
  /// JSON text, or empty.
  std::string data;
};

/// The position of a name in `log_levels`.
std::optional<std::size_t> read_log_level(json_view name);

/// What a client declares about itself: once in `initialize`, or in each modern request.
struct client_declaration {
  /// One of the constants of `revisions.hpp`. Empty before `initialize`.
  std::string_view revision;
  std::string capabilities;
  /// The least severe level that it has asked for, if any.
  std::optional<std::size_t> log_level;

  bool modern() const { return revision == modern_revision; }
};

/// A client's capabilities are kept, and go with each of its calls, so their size has a limit.
std::optional<rpc_error> check_capabilities(json_view capabilities);

/// Fills in `declaration` from the `_meta` of a modern request.
std::optional<rpc_error> read_client_declaration(json_view meta, client_declaration& declaration);

/// What the client would have to declare to be sent this request, as a capabilities object. Empty
/// if it did.
std::string_view missing_capability(const client_declaration& client, std::string_view method,
                                    json_view params);

/// Whether MCP's core has no such request or notification from a client.
bool is_own_method(json_view method);

/// Whether MCP allows `value` as an id or a progress token: a string or an integer.
bool is_valid_id(json_view value);

/// A map key for an id. It is the same however the id is escaped, and differs for `1` and `"1"`.
std::string id_key(json_view token);

/// The id in the start of a request that could not be read; empty if it is not there.
json_view id_of_unreadable_request(std::string_view start);

/// Whether a retry asks for the same thing as the request that it resumes.
bool same_subject(json_view params, json_view retry_params);

}  // namespace troupe::protocol
