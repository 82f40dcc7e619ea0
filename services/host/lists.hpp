#pragma once

#include <string>
#include <vector>

#include <troupe/resource.hpp>

#include "actors/runtime/values.hpp"

namespace troupe::services {

/// Turn servers' definitions into public values. One without a name or URI is left out.
resource_list to_resources(const std::vector<actors::server_list>& lists);
std::vector<prompt> to_prompts(const std::vector<actors::server_list>& lists);

}  // namespace troupe::services
