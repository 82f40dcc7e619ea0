#pragma once

#include "apps/keeper/child_spec.hpp"

namespace troupe::keeper {

/// Gives this process the umask, limits and priorities that `spec` asks for. Where the kernel
/// refuses to raise one, such as a hard limit or the priority, the process keeps what it has.
void apply_attributes(const child_spec& spec);

}  // namespace troupe::keeper
