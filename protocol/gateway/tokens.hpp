#pragma once

// A gateway identifies its tokens by their digests, and keeps no secrets.

#include <string>
#include <string_view>

#include <troupe/gateway.hpp>

namespace troupe::protocol {

/// The SHA-256 of the token's secret, in lower-case hexadecimal. Fails with `usage` unless the
/// token has either a secret or a well-formed digest.
result<std::string> digest_of(const access_token& token);

/// A short name that belongs to the token alone, wherever it stands in a list.
std::string token_id(std::string_view digest);

}  // namespace troupe::protocol
