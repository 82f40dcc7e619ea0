#include "protocol/tools/unknown.hpp"

#include "protocol/text/text.hpp"

namespace troupe::protocol {

error unknown_server(std::string_view name, const std::vector<std::string>& known) {
  return {errc::unknown_server,
          "there is no server \"" + escape_line(name) + '"' + suggestion(name, known)};
}

error unknown_tool(std::string_view server, std::string_view name, const catalog& tools,
                   const scope_view& view) {
  std::vector<std::string> known;
  for (const auto& item : tools.entries) {
    if (!view.can_call(tools, item)) continue;
    if (server.empty())
      known.push_back(item.name);
    else if (tools.source_of(item).server == server)
      known.push_back(tools.tool_of(item).own_name);
  }
  const auto subject = server.empty() ? "there is" : "server \"" + escape_line(server) + "\" has";
  return {errc::unknown_tool,
          subject + " no tool \"" + escape_line(name) + '"' + suggestion(name, known)};
}

}  // namespace troupe::protocol
