#pragma once

#include <string>
#include <vector>

#include "protocol/json/view.hpp"

namespace troupe::configuration {

/// `value` as JSON with `***` for each of `secrets`, for a member whose name or value is that of a
/// credential, and for the parts of other strings that look like one.
std::string masked_json(protocol::json_view value, const std::vector<std::string>& secrets);

}  // namespace troupe::configuration
