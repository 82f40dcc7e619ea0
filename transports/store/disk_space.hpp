#pragma once

// Giving the store's space back to the disk, also when that is full.

#include <cstdint>
#include <functional>
#include <string>

#include "transports/store/database.hpp"

namespace troupe::transports {

/// Deleting rows needs disk space for the log. This reserves some in a file beside the store, if it
/// can.
void reserve_space(const std::string& store_path);
void release_reserved_space(const std::string& store_path);

/// Calls `delete_some` with a limit on the rows, each time in a transaction, until it deletes
/// none. Then the file has shrunk, and neither it nor its log holds the rows' text. On a full disk
/// it takes small steps.
void delete_and_shrink(database& store,
                       const std::function<int(std::int64_t most_rows)>& delete_some);

}  // namespace troupe::transports
