#pragma once

#include <string>
#include <vector>

#include <troupe/resource.hpp>

#include "actors/runtime/values.hpp"

namespace troupe::services {

/// These turn the definitions that servers sent into public values. They leave out a definition
/// that has no name or URI.
resource_list to_resources(const std::vector<actors::server_list>& lists);
std::vector<prompt> to_prompts(const std::vector<actors::server_list>& lists);

/// The `params` of `resources/read` and of `prompts/get`.
json_text read_params(std::string_view uri);
json_text prompt_params(std::string_view name, const string_map& arguments);

}  // namespace troupe::services
