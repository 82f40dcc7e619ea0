#pragma once

#include "apps/keeper/child_spec.hpp"

namespace troupe::keeper {

/// Gives this process the umask, limits and priorities of the orders. Where the kernel lets it rise
/// no higher, as with a hard limit or the niceness, it keeps what it has.
void apply_attributes(const child_spec& spec);

}  // namespace troupe::keeper
