#include "config/policy/select.hpp"

#include <algorithm>
#include <map>

#include "config/policy/filters.hpp"
#include "config/policy/trust.hpp"
#include "config/resolve.hpp"

namespace troupe::configuration {
namespace {

/// Resolves the key alone, so that the rest of the entry can neither fail nor read a file.
std::optional<std::string> resolved_exa_key(const server_config& entry,
                                            const config& configuration) {
  const std::string name = "EXA_API_KEY";
  const server_config key_only{.name = entry.name,
                               .command = "exa",
                               .env = {{name, exa_key(entry)}},
                               .inherit_env = false,
                               .literal_env = entry.literal_env,
                               .literal_env_keys = entry.literal_env_keys,
                               .syntax = entry.syntax};
  const auto environment = configuration.environment.value_or(string_map{});
  auto launch = resolve(key_only, {configuration.project_dir, environment}, {});
  if (!launch || launch->environment[name].empty()) return std::nullopt;
  return launch->environment[name];
}

}  // namespace

selection select_servers(const config& configuration, const fingerprint_set& trusted) {
  std::map<std::string_view, selected_server> winners;
  for (const auto& entry : configuration.servers) {
    if (entry.from_project && !configuration.settings.project_config) continue;
    const bool is_trusted = !entry.from_project || trusted.contains(fingerprint(entry));
    const auto rival = winners.find(entry.name);
    if (is_trusted || rival == winners.end() || !rival->second.trusted)
      winners.insert_or_assign(entry.name, selected_server{entry, is_trusted});
  }

  const auto is_on = [&](std::string_view filter) {
    return std::ranges::count(configuration.settings.filters, filter) > 0;
  };
  selection chosen;
  for (auto& [name, winner] : winners) {
    auto& entry = winner.entry;
    const bool exa = is_on(exa_filter) && is_exa_server(entry);
    if (exa && winner.trusted && entry.enabled && !chosen.exa_api_key)
      chosen.exa_api_key = resolved_exa_key(entry, configuration);
    if (exa && !wants_more_than_exa_search(entry)) {
      chosen.filtered.push_back({std::move(entry), std::string{exa_filter}});
    } else if (is_on(browser_filter) && is_browser_server(entry)) {
      chosen.filtered.push_back({std::move(entry), std::string{browser_filter}});
    } else {
      chosen.servers.push_back(std::move(winner));
    }
  }
  return chosen;
}

}  // namespace troupe::configuration
