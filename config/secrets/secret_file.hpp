#pragma once

#include <string>
#include <vector>

#include <troupe/result.hpp>
#include <troupe/settings.hpp>

namespace troupe::configuration {

/// The lines of a file of secrets, trimmed and without the empty ones. Fails with `config` if there
/// are none. No message has any of its content.
result<std::vector<std::string>> read_secret_lines(const std::string& path);

/// The keys that logins are encrypted with, from the file that `TROUPE_STORE_KEY_FILE` names.
result<std::vector<std::string>> read_store_keys(const string_map& environment);

}  // namespace troupe::configuration
