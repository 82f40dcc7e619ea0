#include "protocol/tools/search.hpp"

#include <algorithm>
#include <set>
#include <sstream>
#include <string>
#include <tuple>

#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"
#include "protocol/tools/relevance_index.hpp"

namespace troupe::protocol {

struct search_index {
  /// A tool's text in lower case, in which a word may also be part of a longer one.
  struct literal_text {
    std::string names;
    std::string all;
  };

  explicit search_index(const catalog& tools) : relevance(tools) {
    texts.reserve(tools.entries.size());
    for (const auto& item : tools.entries) {
      const auto found = tools.describe(item);
      const auto names = lower_case(found.name + ' ' + found.own_name);
      texts.push_back({names, names + lower_case(' ' + found.server + ' ' + found.description)});
    }
  }

  relevance_index relevance;
  std::vector<literal_text> texts;
};

namespace {

enum class match_kind : unsigned char { named, in_name, in_text, partial };

const search_index& search_index_of(const catalog& tools) {
  auto& lazy = *tools.for_search;
  const std::lock_guard lock{lazy.mutex};
  if (!lazy.built) lazy.built = std::make_shared<const search_index>(tools);
  return *lazy.built;
}

/// By its own name, the catalog's or a gateway's.
bool is_name_of(std::string_view query, const catalog& tools, const catalog::entry& item) {
  const std::string_view name = item.name;
  return query == tools.tool_of(item).own_name || query == name ||
         query == name.substr(name.find("__") + 2);
}

}  // namespace

tool_matches search_catalog(const catalog& tools, std::string_view query,
                            const std::function<bool(const catalog::entry&)>& admits) {
  std::set<std::string> words;
  std::istringstream reader{lower_case(query)};
  for (std::string word; reader >> word;) words.insert(word);
  tool_matches found;
  if (words.empty() || tools.entries.empty()) {
    for (const auto& item : tools.entries)
      if (admits(item)) found.entries.push_back(&item);
    found.complete = found.entries.size();
    return found;
  }

  const auto has_every_word = [&](const std::string& text) {
    return std::ranges::all_of(
        words, [&](const std::string& word) { return text.find(word) != std::string::npos; });
  };
  const auto& index = search_index_of(tools);
  const auto scores = index.relevance.scores(query);
  const auto name = trim(query);
  std::vector<std::tuple<match_kind, double, const catalog::entry*>> ranked;
  for (std::size_t at = 0; at < tools.entries.size(); ++at) {
    const auto& item = tools.entries[at];
    const auto kind = !has_every_word(index.texts[at].all)     ? match_kind::partial
                      : !has_every_word(index.texts[at].names) ? match_kind::in_text
                      : !is_name_of(name, tools, item)         ? match_kind::in_name
                                                               : match_kind::named;
    if ((kind == match_kind::partial && scores[at] <= 0) || !admits(item)) continue;
    ranked.emplace_back(kind, -scores[at], &item);
    if (kind != match_kind::partial) ++found.complete;
    if (kind == match_kind::named) found.is_named = true;
  }
  std::ranges::sort(ranked);
  for (const auto& [kind, score, item] : ranked) found.entries.push_back(item);
  return found;
}

std::vector<tool> scope_view::search(const catalog& tools, std::string_view query,
                                     std::optional<std::size_t> limit) const {
  auto found = search_catalog(tools, query,
                              [&](const catalog::entry& item) { return can_call(tools, item); });
  const auto most = limit.value_or(found.complete > 0 ? found.complete : usual_search_count);
  found.entries.resize(std::min(found.entries.size(), most));
  std::vector<tool> best;
  best.reserve(found.entries.size());
  for (const auto* item : found.entries) best.push_back(tools.describe(*item));
  return best;
}

}  // namespace troupe::protocol
