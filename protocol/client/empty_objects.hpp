#pragma once

// PHP and Lua write an empty object as `[]`. These put `{}` wherever MCP allows only an object.

#include <troupe/json_text.hpp>

namespace troupe::protocol {

/// For a tool's definition, down through its schemas. Values such as a `default` stay as they are.
json_text repair_empty_objects_in_tool(const json_text& definition);

json_text repair_empty_objects_in_capabilities(const json_text& capabilities);

}  // namespace troupe::protocol
