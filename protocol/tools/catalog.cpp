#include "protocol/tools/catalog.hpp"

#include <algorithm>
#include <utility>

#include "protocol/json/view.hpp"
#include "protocol/tools/names.hpp"

namespace troupe::protocol {

catalog merge(std::vector<catalog_source> sources) {
  catalog merged{std::move(sources)};
  std::vector<tool_origin> origins;
  std::vector<std::uint32_t> first_of_source;
  for (std::uint32_t source = 0; source < merged.sources.size(); ++source) {
    const auto& from = merged.sources[source];
    first_of_source.push_back(static_cast<std::uint32_t>(origins.size()));
    for (std::uint32_t tool = 0; tool < from.offer->tools.size(); ++tool) {
      origins.push_back({from.server, from.offer->tools[tool].own_name});
      merged.entries.push_back({{}, source, tool});
    }
  }
  auto names = catalog_names(origins);
  for (std::size_t index = 0; index < names.size(); ++index)
    merged.entries[index].name = std::move(names[index]);
  std::ranges::sort(merged.entries, {}, &catalog::entry::name);
  merged.by_origin.resize(merged.entries.size());
  for (std::uint32_t index = 0; const auto& item : merged.entries)
    merged.by_origin[first_of_source[item.source] + item.tool] = index++;
  return merged;
}

auto catalog::find(std::string_view name) const -> const entry* {
  const auto found = std::ranges::lower_bound(
      entries, name, {}, [](const entry& item) -> std::string_view { return item.name; });
  return found != entries.end() && found->name == name ? &*found : nullptr;
}

auto catalog::find(std::string_view server, std::string_view own_name) const -> const entry* {
  using origin = std::pair<std::string_view, std::string_view>;
  const auto origin_of = [this](std::uint32_t index) {
    return origin{source_of(entries[index]).server, tool_of(entries[index]).own_name};
  };
  const origin wanted{server, own_name};
  const auto found = std::ranges::lower_bound(by_origin, wanted, {}, origin_of);
  return found != by_origin.end() && origin_of(*found) == wanted ? &entries[*found] : nullptr;
}

tool catalog::describe(const entry& item) const {
  const auto& offered = tool_of(item);
  const json_view definition{offered.definition};
  return {item.name,
          source_of(item).server,
          offered.own_name,
          definition["description"].string().value_or(""),
          slice(offered.definition, definition["inputSchema"]),
          offered.definition};
}

bool scope_view::is_granted(const catalog& tools, const catalog::entry& item) const {
  const auto gate = tools.tool_of(item).gate;
  if (gate == 0) return true;
  const auto grant = grants.find(tools.source_of(item).slot);
  return grant != grants.end() && grant->second >= gate;
}

bool scope_view::is_allowed(const catalog& tools, const catalog::entry& item) const {
  if (filters.empty()) return true;
  const auto& server = tools.source_of(item).server;
  const auto& own_name = tools.tool_of(item).own_name;
  const auto written = "mcp__" + server + "__" + own_name;
  const auto allows = [&](const std::string& pattern) {
    return matches_pattern(pattern, item.name) || matches_pattern(pattern, written);
  };
  // A tool must not slip past a pattern because a collision has changed its name.
  const auto denies = [&](const std::string& pattern) {
    return allows(pattern) || matches_pattern(pattern, preferred_name({server, own_name}));
  };
  return std::ranges::all_of(filters, [&](const tool_filter& filter) {
    return (!filter.allow || std::ranges::any_of(*filter.allow, allows)) &&
           std::ranges::none_of(filter.deny, denies);
  });
}

bool scope_view::allows(std::string_view server, std::string_view prompt) const {
  const auto spelt_out = std::string{"mcp__"}.append(server).append("__").append(prompt);
  const auto matches = [&](const std::string& pattern) {
    return matches_pattern(pattern, spelt_out) ||
           matches_pattern(pattern, preferred_name({server, prompt}));
  };
  return std::ranges::all_of(filters, [&](const tool_filter& filter) {
    return (!filter.allow || std::ranges::any_of(*filter.allow, matches)) &&
           std::ranges::none_of(filter.deny, matches);
  });
}

bool scope_view::allows_some_of(std::string_view server) const {
  const auto prefix = std::string{"mcp__"}.append(server).append("__");
  const auto may_match = [&](std::string_view pattern) {
    const auto fixed = pattern.substr(0, pattern.find_first_of("*?"));
    return prefix.starts_with(fixed) || fixed.starts_with(prefix);
  };
  const auto matches_all = [&](const std::string& pattern) {
    return pattern.ends_with('*') && matches_pattern(pattern, prefix);
  };
  return allows(server) || std::ranges::all_of(filters, [&](const tool_filter& filter) {
           return (!filter.allow || std::ranges::any_of(*filter.allow, may_match)) &&
                  std::ranges::none_of(filter.deny, matches_all);
         });
}

bool scope_view::can_call(const catalog& tools, const catalog::entry& item) const {
  return is_granted(tools, item) && is_allowed(tools, item);
}

std::vector<tool> scope_view::list(const catalog& tools) const {
  std::vector<tool> listed;
  for (const auto& item : tools.entries)
    if (can_call(tools, item) && !tools.tool_of(item).is_app_only &&
        (!tools.source_of(item).deferred || selected.contains(item.name)))
      listed.push_back(tools.describe(item));
  return listed;
}

std::vector<server_instructions> scope_view::instructions(const catalog& tools) const {
  std::vector<bool> has_allowed_tool(tools.sources.size());
  for (const auto& item : tools.entries)
    if (!has_allowed_tool[item.source]) has_allowed_tool[item.source] = is_allowed(tools, item);
  std::vector<server_instructions> found;
  for (std::size_t index = 0; const auto& source : tools.sources) {
    const bool relevant = has_allowed_tool[index++] || source.offer->tools.empty();
    if (relevant && !source.offer->instructions.empty())
      found.push_back({source.server, source.offer->instructions});
  }
  return found;
}

}  // namespace troupe::protocol
