#pragma once

#include <span>

#include "transports/store/database.hpp"

namespace troupe::transports {

/// The script at index N takes a store from version N to N + 1. A released one never changes.
std::span<const char* const> migrations();

/// Brings an empty or older store up to date in one transaction. Throws, having written nothing,
/// if it is newer or belongs to another program.
void migrate(database& store, std::span<const char* const> scripts);

}  // namespace troupe::transports
