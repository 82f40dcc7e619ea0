#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// Keeps newer versions from migrating a store under a daemon, until the result is closed. Best
/// effort: a store that cannot be pinned can hardly be written either.
unique_fd pin_schema(const std::string& store_path, std::size_t version);

/// Whether a process has pinned the store to a schema older than `version`.
bool is_pinned_below(const std::string& store_path, std::size_t version);

/// Counts as a user of the store's present file until the result is closed. `if_first` runs if
/// there is no other user, and none can begin meanwhile. Throws `database_error` after too long a
/// wait.
unique_fd pin_file_in_use(const std::string& store_path, const std::function<void()>& if_first);

}  // namespace troupe::transports
