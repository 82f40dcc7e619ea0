#include "protocol/gateway/search_tools.hpp"

#include "protocol/gateway/client_view.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::protocol {

std::string search_tool_definition(const std::set<std::string_view>& servers) {
  std::string names;
  for (const auto server : servers) names.append(names.empty() ? "" : ", ").append(server);
  return object_writer{}
      .string("name", search_tool_name)
      .string("description", "Finds tools that are not in this list, such as those of " + names +
                                 ". Gives their names and schemas, for " +
                                 std::string{call_tool_name} + '.')
      .raw(
          "inputSchema",
          R"({"type":"object","properties":{"query":{"type":"string","description":)"
          R"("A word or two. Each must be in the tool's name or description."}},"required":["query"]})")
      .raw("annotations", R"({"readOnlyHint":true,"openWorldHint":false})")
      .str();
}

std::string call_tool_definition() {
  return object_writer{}
      .string("name", call_tool_name)
      .string("description", "Calls a tool that " + std::string{search_tool_name} + " found.")
      .raw("inputSchema", R"({"type":"object","properties":{"name":{"type":"string"},)"
                          R"("arguments":{"type":"object"}},"required":["name"]})")
      .str();
}

}  // namespace troupe::protocol
