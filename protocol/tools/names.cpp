#include "protocol/tools/names.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <unordered_set>

#include "protocol/text/digest.hpp"

namespace troupe::protocol {
namespace {

constexpr std::size_t longest_name = 64;
constexpr std::size_t hash_digits = 8;
constexpr std::size_t longest_stem = longest_name - hash_digits - 1;

std::string written(const tool_origin& tool) {
  constexpr std::string_view prefix = "mcp__";
  constexpr std::string_view separator = "__";
  std::string name;
  name.reserve(prefix.size() + tool.server.size() + separator.size() + tool.own_name.size());
  name.append(prefix).append(tool.server).append(separator).append(tool.own_name);
  return name;
}

std::string sanitised(std::string name) {
  const auto is_foreign = [](char c) {
    return !(c >= 'a' && c <= 'z') && !(c >= 'A' && c <= 'Z') && !(c >= '0' && c <= '9') &&
           c != '-';
  };
  std::ranges::replace_if(name, is_foreign, '_');
  return name;
}

std::string hashed(const tool_origin& tool, int salt) {
  auto input = std::string{tool.server}.append(1, '\0').append(tool.own_name);
  if (salt > 0) input.append(1, '\0').append(std::to_string(salt));
  return sanitised(written(tool)).substr(0, longest_stem) + '_' +
         sha256_hex(input).substr(0, hash_digits);
}

}  // namespace

std::string preferred_name(const tool_origin& tool) {
  auto plain = written(tool);
  return plain.size() > longest_name ? hashed(tool, 0) : sanitised(std::move(plain));
}

std::vector<std::string> catalog_names(const std::vector<tool_origin>& tools) {
  std::vector<std::string> names;
  names.reserve(tools.size());
  for (const auto& tool : tools) names.push_back(preferred_name(tool));
  if (std::unordered_set<std::string_view>(names.begin(), names.end(), names.size()).size() ==
      names.size())
    return names;

  std::vector<bool> altered(tools.size());
  for (std::size_t index = 0; index < tools.size(); ++index)
    altered[index] = names[index] != written(tools[index]);
  std::vector<std::size_t> by_claim(tools.size());
  std::iota(by_claim.begin(), by_claim.end(), 0);
  std::ranges::sort(by_claim, {}, [&](std::size_t index) {
    return std::tuple<bool, std::string_view, std::string_view>{altered[index], tools[index].server,
                                                                tools[index].own_name};
  });

  std::unordered_set<std::string> taken;
  std::vector<std::size_t> losers;
  for (const auto index : by_claim)
    if (!taken.insert(names[index]).second) losers.push_back(index);
  for (const auto index : losers)
    for (int salt = 0; !taken.insert(names[index] = hashed(tools[index], salt)).second;) ++salt;
  return names;
}

std::size_t name_affinity(std::string_view name, std::string_view server) {
  const auto prefix = sanitised(written({server, {}})).substr(0, longest_stem);
  return name.starts_with(prefix) ? prefix.size() : 0;
}

bool matches_pattern(std::string_view pattern, std::string_view text) {
  std::size_t at = 0;
  std::size_t after_star = 0;
  std::size_t star_covers = 0;
  for (std::size_t read = 0; read < text.size();) {
    if (at < pattern.size() && pattern[at] == '*') {
      after_star = ++at;
      star_covers = read;
    } else if (at < pattern.size() && (pattern[at] == '?' || pattern[at] == text[read])) {
      ++at;
      ++read;
    } else if (after_star != 0) {
      at = after_star;
      read = ++star_covers;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', at) == std::string_view::npos;
}

std::optional<std::vector<std::string>> as_limit(std::vector<std::string> allowed) {
  if (allowed.size() == 1 && allowed.front() == "*") return std::nullopt;
  return allowed;
}

std::string as_catalog_pattern(std::string pattern) {
  constexpr std::string_view prefix = "mcp__";
  if (!pattern.starts_with(prefix) && !pattern.starts_with('*')) pattern.insert(0, prefix);
  return pattern;
}

}  // namespace troupe::protocol
