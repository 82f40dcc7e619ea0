#include "config/policy/one_server.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "config/policy/filters.hpp"
#include "config/policy/inheritance.hpp"

namespace troupe::configuration {
namespace {

/// False only if the two cannot have the same `sharing_criteria`.
bool may_be_twins(const server_config& one, const server_config& other) {
  if (one.syntax == value_syntax::troupe && other.syntax == value_syntax::troupe)
    return std::tie(one.command, one.args, one.env, one.url) ==
           std::tie(other.command, other.args, other.env, other.url);
  // Another host's entry is compared with its variables filled in.
  const auto may_be_equal = [](const std::string& left, const std::string& right) {
    return left == right || (left + right).find_first_of("${%") != std::string::npos;
  };
  return one.url == other.url && may_be_equal(one.command, other.command) &&
         std::ranges::equal(one.args, other.args, may_be_equal);
}

}  // namespace

void reduce_to_server(config& loaded, const std::string& name) {
  std::vector<const server_config*> own;
  for (const auto& entry : loaded.servers)
    if (entry.name == name && (loaded.settings.project_config || !entry.from_project))
      own.push_back(&entry);
  const auto may_be_filtered = [&](const server_config* entry) {
    return !loaded.settings.filters.empty() && (is_exa_server(*entry) || is_browser_server(*entry));
  };
  if (own.empty() || std::ranges::any_of(own, may_be_filtered)) return;

  // Entries of one name shadow and change each other, so they stay or go together.
  std::set<std::string> kept{name};
  std::set<std::string> withheld;
  for (const auto& entry : loaded.servers) {
    // Twins get their copies in the order of their names.
    const auto is_twin = [&](const server_config* mine) { return may_be_twins(*mine, entry); };
    if (entry.name < name && std::ranges::any_of(own, is_twin)) kept.insert(entry.name);
    for (const auto& variable : variables_named_by(entry)) {
      if (withheld.contains(variable) ||
          (loaded.environment && !loaded.environment->contains(variable)))
        continue;
      kept.insert(entry.name);
      // A project's entry withholds its variables only if it is trusted.
      if (!entry.from_project) withheld.insert(variable);
    }
  }
  std::erase_if(loaded.servers,
                [&](const server_config& entry) { return !kept.contains(entry.name); });
}

}  // namespace troupe::configuration
