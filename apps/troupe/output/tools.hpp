#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <troupe/tool.hpp>

#include "apps/troupe/terminal/style.hpp"
#include "protocol/json/array.hpp"

namespace troupe::cli {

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
std::string listing_text(std::vector<listed_item> items, const style& theme);

/// The object `definition`, with a first member that names its server.
std::string definition_json(std::string_view server, const json_text& definition);

/// A JSON array of those, for resources or prompts.
template <class Item>
std::string definitions_json(const std::vector<Item>& items) {
  return protocol::array_of(
      items, [](const Item& each) { return definition_json(each.server, each.definition); });
}

std::string tools_text(const std::vector<tool>& tools, const style& theme);
std::string tools_json(const std::vector<tool>& tools);

}  // namespace troupe::cli
