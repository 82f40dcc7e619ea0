#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <troupe/tool.hpp>

#include "apps/troupe/syntax/command.hpp"
#include "apps/troupe/terminal/style.hpp"
#include "protocol/json/array.hpp"

namespace troupe::cli {

/// The tool of that name among those of `server`. Fails with `unknown_tool` and a suggestion.
result<tool> find_tool(const std::vector<tool>& offered, const std::string& server,
                       const std::string& name);

/// The tools of the server that is the first operand, for completion.
std::vector<std::string> complete_tool(const completion_context& context);

/// Such as `read(path: string, limit?: integer)`, escaped for a terminal.
std::string signature(const tool& target, const style& theme);

/// One tool, resource or prompt in a listing.
struct listed_item {
  std::string server;
  /// Escaped already.
  std::string heading;
  std::string description;
};

/// Headings by server, each over the start of its description.
std::string listing_text(std::vector<listed_item> items, const style& theme,
                         bool keep_order = false);

/// The object `definition`, with a first member that names its server.
std::string definition_json(std::string_view server, const json_text& definition);

/// A JSON array of those, for resources or prompts.
template <class Item>
std::string definitions_json(const std::vector<Item>& items) {
  return protocol::array_of(
      items, [](const Item& each) { return definition_json(each.server, each.definition); });
}

std::string tools_text(const std::vector<tool>& tools, const style& theme, bool keep_order);
/// One tool's description and whole schemas, and an example of a call. `command` is the start of
/// that example, such as `troupe call files`.
std::string tool_details_text(const tool& target, const std::string& command, const style& theme);
std::string tools_json(const std::vector<tool>& tools);

}  // namespace troupe::cli
