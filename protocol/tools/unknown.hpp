#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <troupe/error.hpp>

#include "protocol/tools/catalog.hpp"

namespace troupe::protocol {

/// The errors for a wrong name, which suggest the nearest right one.
error unknown_server(std::string_view name, const std::vector<std::string>& known);

/// With an empty `server`, `name` is a catalog name. Suggests only what `view` can call.
error unknown_tool(std::string_view server, std::string_view name, const catalog& tools,
                   const scope_view& view);

}  // namespace troupe::protocol
