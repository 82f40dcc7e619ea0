#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace troupe::protocol {

struct tool_origin {
  std::string_view server;
  std::string_view own_name;
};

/// The catalog name of each tool, in the same order: `mcp__server__tool` in `[A-Za-z0-9_-]`, at
/// most 64 characters, and unique. Where names collide, an unaltered one, else that of the
/// smallest origin, stays plain and the others get a hash. The order of `tools` changes nothing.
std::vector<std::string> catalog_names(const std::vector<tool_origin>& tools);

/// The name that a tool has unless it collides with another.
std::string preferred_name(const tool_origin& tool);

/// How many characters of `name` fit how this server's tools are named; 0 if it cannot be one.
/// Only a hint of whom to wait for: ownership is what the catalog records.
std::size_t name_affinity(std::string_view name, std::string_view server);

/// `*` matches anything and `?` one byte.
bool matches_pattern(std::string_view pattern, std::string_view text);

/// Nothing for the API's default, `{"*"}`, which sets no limit.
std::optional<std::vector<std::string>> as_limit(std::vector<std::string> allowed);

/// Adds the catalog's prefix to a pattern that begins with neither it nor `*`.
std::string as_catalog_pattern(std::string pattern);

}  // namespace troupe::protocol
