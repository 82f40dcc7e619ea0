#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "protocol/tools/search.hpp"

/// The two tools that a gateway lists in the place of the tools of deferred servers.
namespace troupe::protocol {

/// Each gives the tool's JSON. The first names the deferred `servers`.
std::string search_tool_definition(const std::set<std::string_view>& servers);
std::string call_tool_definition();

/// The result of a call to `search_tools`. The best tools are given whole, as `definition_of`
/// writes them, and the next by name with the start of their description. It has at most 20 tools
/// and 16 KiB, besides the definition of a tool that the query names.
std::string search_tool_result(
    const tool_matches& found,
    const std::function<std::string(const catalog::entry&)>& definition_of);

}  // namespace troupe::protocol
