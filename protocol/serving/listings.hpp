#pragma once

#include "protocol/json/view.hpp"

namespace troupe::protocol {

/// The result of a `*/list` method, with its definitions in the form that the client's era demands.
/// The official clients refuse a whole list for one that is not, and a gateway's lists hold those
/// of many servers. What MCP does not define stays as it is.
json_text conforming_list(json_view result, bool modern);

/// The same for an array of tools, prompts, a prompt's arguments, resources or templates. One that
/// has no name, and no URI to take its place, is left out.
std::string conforming_definitions(json_view definitions, bool modern);

}  // namespace troupe::protocol
