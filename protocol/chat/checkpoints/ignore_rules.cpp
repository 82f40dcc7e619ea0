#include "protocol/chat/checkpoints/ignore_rules.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <span>

namespace troupe::protocol {
namespace {

std::vector<std::string> split_at(char separator, std::string_view text) {
  std::vector<std::string> parts;
  for (std::size_t at = 0; at < text.size(); at += parts.back().size() + 1)
    parts.emplace_back(text.substr(at, text.find(separator, at) - at));
  return parts;
}

/// Only the last `**` is ever tried again, so a hostile pattern cannot take exponential time.
bool segments_match(std::span<const std::string> patterns, std::span<const std::string> names) {
  std::size_t pattern = 0;
  std::size_t after_stars = 0;
  std::size_t retry = 0;
  for (std::size_t name = 0; name < names.size();) {
    if (pattern < patterns.size() && patterns[pattern] == "**") {
      after_stars = ++pattern;
      retry = name;
    } else if (pattern < patterns.size() &&
               fnmatch(patterns[pattern].c_str(), names[name].c_str(), 0) == 0) {
      ++pattern;
      ++name;
    } else if (after_stars > 0) {
      pattern = after_stars;
      name = ++retry;
    } else {
      return false;
    }
  }
  return pattern == patterns.size();
}

}  // namespace

void ignore_rules::add(std::string_view content, std::size_t folder_length) {
  if (content.starts_with("\xEF\xBB\xBF")) content.remove_prefix(3);
  for (std::string_view line : split_at('\n', content)) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    while (line.ends_with(' ') && !line.ends_with("\\ ")) line.remove_suffix(1);
    if (line.starts_with('#')) continue;
    rule made{.folder_length = folder_length,
              .is_negated = line.starts_with('!'),
              .only_folders = line.ends_with('/')};
    if (made.is_negated) line.remove_prefix(1);
    if (made.only_folders) line.remove_suffix(1);
    made.is_anchored = line.find('/') != std::string_view::npos;
    if (line.starts_with('/')) line.remove_prefix(1);
    if (line.empty()) continue;
    made.segments = split_at('/', line);
    made.prefix = line.substr(0, line.find_first_of("*?[\\"));
    const auto rest = line.substr(std::min(line.size(), line.find_first_not_of("*?/")));
    made.inner = rest.substr(0, rest.find_first_of("*?[\\/"));
    made.suffix = line.substr(line.find_last_of("*?]\\/") + 1);
    rules_.push_back(std::move(made));
  }
}

bool ignore_rules::ignores(std::string_view path, bool is_folder) const {
  const auto name = path.substr(path.rfind('/') + 1);
  const auto fits = [&](const rule& each) {
    if (each.only_folders && !is_folder) return false;
    const auto part = each.is_anchored ? path.substr(each.folder_length) : name;
    // Comparing one character first saves most calls of memcmp.
    if (!each.suffix.empty() && each.suffix.back() != part.back()) return false;
    if (!each.prefix.empty() && each.prefix.front() != part.front()) return false;
    return part.ends_with(each.suffix) && part.starts_with(each.prefix) &&
           part.find(each.inner) != std::string_view::npos &&
           segments_match(each.segments, split_at('/', part));
  };
  const auto last = std::find_if(rules_.rbegin(), rules_.rend(), fits);
  return last != rules_.rend() && !last->is_negated;
}

}  // namespace troupe::protocol
