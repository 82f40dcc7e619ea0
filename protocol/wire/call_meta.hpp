#pragma once

#include <string>
#include <string_view>

#include <troupe/result.hpp>

#include "protocol/json/view.hpp"

namespace troupe::protocol {

/// Whether this key of a request's `_meta` concerns only one connection, and is never passed on.
bool is_connection_meta_key(std::string_view key);

/// The `_meta` of a host's call; empty if it gave neither. Fails with `usage`.
result<json_text> call_meta_of(const std::string& id, const json_text& meta);

/// The caller's own id for the call, or an empty string.
std::string call_id_in(json_view meta);

}  // namespace troupe::protocol
