#pragma once

#include <string>
#include <string_view>

namespace troupe::protocol {

/// SHA-256, as 64 lower-case hexadecimal digits.
std::string sha256_hex(std::string_view data);

}  // namespace troupe::protocol
