#pragma once

#include <array>
#include <string>
#include <string_view>

namespace troupe::protocol {

/// SHA-256, as 64 lower-case hexadecimal digits.
std::string sha256_hex(std::string_view data);

/// SHA-1 of `head` followed by `body`. Only for Git's object names and a WebSocket's handshake.
std::array<unsigned char, 20> sha1(std::string_view head, std::string_view body);

}  // namespace troupe::protocol
