#include "protocol/tools/filter.hpp"

#include <algorithm>

#include "protocol/json/view.hpp"
#include "protocol/text/text.hpp"
#include "protocol/tools/names.hpp"

namespace troupe::protocol {

bool passes_filters(const server_config& entry, std::string_view tool) {
  const auto matches = [&](const std::string& item) { return matches_pattern(item, tool); };
  return (!entry.enabled_tools || std::ranges::any_of(*entry.enabled_tools, matches)) &&
         std::ranges::none_of(entry.disabled_tools, matches);
}

std::vector<std::string> unmatched_filters(const server_config& entry,
                                           const std::vector<json_text>& definitions) {
  std::vector<std::string> reports;
  // These hosts have one set of rules for all their servers, so most items are for another.
  if ((!entry.enabled_tools && entry.disabled_tools.empty()) ||
      entry.syntax == value_syntax::opencode || entry.syntax == value_syntax::gemini)
    return reports;
  std::vector<std::string> names;
  names.reserve(definitions.size());
  for (const auto& each : definitions)
    names.push_back(json_view{each}["name"].string().value_or(""));
  const auto examine = [&](std::string_view field, const std::vector<std::string>& items) {
    for (const auto& item : items)
      if (std::ranges::none_of(names,
                               [&](const auto& name) { return matches_pattern(item, name); }))
        reports.push_back(std::string{field} + " has \"" + escape_line(item) +
                          "\", which matches no tool" + suggestion(item, names));
  };
  if (entry.enabled_tools) examine("enabledTools", *entry.enabled_tools);
  examine("disabledTools", entry.disabled_tools);
  return reports;
}

}  // namespace troupe::protocol
