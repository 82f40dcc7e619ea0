#pragma once

#include <troupe/config.hpp>

#include "actors/runtime/workspace/registry_inputs.hpp"
#include "config/policy/trust.hpp"

namespace troupe::actors {

/// Looks at the files and folders that the entries which may run depend on. Blocks.
disk_probe probe_disk(const config& loaded, const configuration::fingerprint_set& trusted,
                      const disk_probe& previous);

}  // namespace troupe::actors
