#pragma once

#include <set>
#include <string>
#include <string_view>

/// The two tools that a gateway lists in the place of the tools of deferred servers.
namespace troupe::protocol {

/// Each gives the tool's JSON. The first names the deferred `servers`.
std::string search_tool_definition(const std::set<std::string_view>& servers);
std::string call_tool_definition();

}  // namespace troupe::protocol
