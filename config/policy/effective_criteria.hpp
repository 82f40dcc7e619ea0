#pragma once

#include "config/policy/sharing.hpp"
#include "config/values/context.hpp"

namespace troupe::configuration {

/// `sharing_criteria_of` for what the server really gets. A variable that is withheld does not
/// count, and a launch that is kept from the project's code differs from one that is not.
sharing_criteria effective_sharing_criteria(const launch_policy& policy, const server_config& entry,
                                            const std::string& project_dir,
                                            const string_map& environment);

}  // namespace troupe::configuration
