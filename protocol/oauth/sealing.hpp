#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace troupe::oauth {

/// Encrypts with AES-256-GCM under the SHA-256 of `key`, and gives base64. `purpose` is not in the
/// result, but opening it needs the same. Throws if the system has no random numbers.
std::string seal(std::string_view plain, std::string_view key, std::string_view purpose);

/// Nothing if the text was changed, or sealed with another key or for another purpose.
std::optional<std::string> unseal(std::string_view sealed, std::string_view key,
                                  std::string_view purpose);

}  // namespace troupe::oauth
