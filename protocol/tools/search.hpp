#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "protocol/tools/catalog.hpp"

namespace troupe::protocol {

/// Tools that match only in part fill an answer up to this many, unless the caller sets a limit.
constexpr std::size_t usual_search_count = 10;

struct tool_matches {
  /// Best first: the tool that the query names, those with every word in their name, those with
  /// every word in their name, server or description, and those that match in part. Relevance
  /// orders each of these groups, and then the name.
  std::vector<const catalog::entry*> entries;
  /// How many of them have every word.
  std::size_t complete = 0;
  /// Whether the query is the first one's name.
  bool is_named = false;
};

/// Searches the tools that `admits` accepts; a blank query matches them all. Thread-safe. A
/// catalog's first search for any words builds its index, so do not call this on a reactor.
tool_matches search_catalog(const catalog& tools, std::string_view query,
                            const std::function<bool(const catalog::entry&)>& admits);

}  // namespace troupe::protocol
