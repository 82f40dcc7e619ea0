#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace troupe::protocol {

/// With `+`, `/` and padding.
std::string base64(std::string_view bytes);
/// With `-`, `_` and no padding.
std::string base64url(std::string_view bytes);

/// Reads the first form.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace troupe::protocol
