#pragma once

#include <troupe/config.hpp>

#include "config/values/context.hpp"
#include "protocol/launch.hpp"

namespace troupe::configuration {

/// Sets `launch.confined` to all that the entry's server may reach, and points its caches there.
/// `wanted` is the entry's sandbox with absolute paths. Reads the file system, and changes nothing
/// in it. Fails with `config` for a path that is missing, or that would undo the sandbox.
result<void> plan_sandbox(const server_config& entry, const sandbox_config& wanted,
                          const resolve_context& context, protocol::launch& launch);

}  // namespace troupe::configuration
