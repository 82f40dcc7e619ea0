#include "protocol/web/fuzzy_match.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include "protocol/text/ascii.hpp"

namespace troupe::web {
namespace {

bool has_letters_of(std::string_view text, std::string_view query) {
  for (const char letter : text)
    if (!query.empty() && letter == query.front()) query.remove_prefix(1);
  return query.empty();
}

/// Lower is better.
std::optional<int> rank_of(std::string_view path, std::string_view query) {
  if (!has_letters_of(path, query)) return std::nullopt;
  const auto name = path.substr(path.rfind('/') + 1);
  if (name.starts_with(query)) return 0;
  if (name.find(query) != std::string_view::npos) return 1;
  if (path.find(query) != std::string_view::npos) return 2;
  return has_letters_of(name, query) ? 3 : 4;
}

}  // namespace

std::vector<std::string> best_paths(std::span<const std::string> paths, std::string_view query,
                                    std::size_t most) {
  auto wanted = protocol::lower_case(query);
  std::erase(wanted, ' ');
  std::vector<std::tuple<int, std::size_t, std::string_view>> ranked;
  for (const auto& path : paths)
    if (const auto rank = rank_of(protocol::lower_case(path), wanted))
      ranked.emplace_back(*rank, path.size(), path);
  const auto end = ranked.begin() + static_cast<std::ptrdiff_t>(std::min(most, ranked.size()));
  std::partial_sort(ranked.begin(), end, ranked.end());
  std::vector<std::string> best;
  for (auto at = ranked.begin(); at != end; ++at) best.emplace_back(std::get<2>(*at));
  return best;
}

}  // namespace troupe::web
