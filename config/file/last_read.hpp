#pragma once

// A watcher sees only the changes that come after it. These find the ones that came before.

#include <string>
#include <vector>

#include "config/file/read.hpp"

namespace troupe::configuration {

/// `read_file` for one of `config::files`. Remembers a hash of what it found.
result<file_content> read_config_file(const std::string& path,
                                      pipe_policy policy = pipe_policy::refuse);

/// Whether any of the files differs from what this process last read with `read_config_file`. One
/// that it has never read does not count. Blocks.
bool has_changed_since_read(const std::vector<std::string>& files);

}  // namespace troupe::configuration
