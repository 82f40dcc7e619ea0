#pragma once

#include <cstddef>
#include <string>

#include "transports/unique_fd.hpp"

namespace troupe::transports {

/// Keeps newer versions from migrating a store under a daemon, until the result is closed. Best
/// effort: a store that cannot be pinned can hardly be written either.
unique_fd pin_schema(const std::string& store_path, std::size_t version);

/// Whether a process has pinned the store to a schema older than `version`.
bool is_pinned_below(const std::string& store_path, std::size_t version);

}  // namespace troupe::transports
