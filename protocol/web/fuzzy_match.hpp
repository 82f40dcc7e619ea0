#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace troupe::web {

/// The paths that have the letters of `query` in order, whatever their ASCII case. A match in the
/// file's name comes before one in its folders, a run of letters before scattered ones, and then
/// the shorter path.
std::vector<std::string> best_paths(std::span<const std::string> paths, std::string_view query,
                                    std::size_t most);

}  // namespace troupe::web
