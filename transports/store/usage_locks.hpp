#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// Keeps newer versions of Troupe from migrating the store while a daemon uses it, until the result
/// is closed. A failure is ignored, because a store that cannot be locked can hardly be written
/// either.
unique_fd lock_schema_version(const std::string& store_path, std::size_t version);

/// Whether a process has locked the store at a schema older than `version`.
bool is_older_schema_locked(const std::string& store_path, std::size_t version);

/// Marks the store's present file as in use until the result is closed. If nobody else uses it,
/// `if_first` runs, and nobody can begin to use it meanwhile. Throws `database_error` after too
/// long a wait.
unique_fd lock_file_in_use(const std::string& store_path, const std::function<void()>& if_first);

}  // namespace troupe::transports
