#include "config/policy/select.hpp"

#include <algorithm>
#include <map>

#include "config/policy/filters.hpp"
#include "config/policy/inheritance.hpp"
#include "config/policy/overlays.hpp"
#include "config/policy/trust.hpp"
#include "config/policy/trust_records.hpp"
#include "config/resolve.hpp"
#include "protocol/text/text.hpp"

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

/// An entry that is switched off still has its variables. An untrusted one has none, or a clone
/// could take any variable away from the user's servers.
std::vector<std::string> private_names_of(const config& configuration,
                                          const fingerprint_set& trusted) {
  std::set<std::string> names;
  const auto was_trusted = [&](server_config entry) {
    entry.enabled = true;
    return trusted.contains(fingerprint(entry));
  };
  for (const auto& entry : configuration.servers)
    if (!entry.from_project || trusted.contains(fingerprint(entry)) ||
        (!entry.enabled && was_trusted(entry)))
      names.merge(variables_named_by(entry));
  const auto add = [&](const string_map& env) {
    names.merge(variables_named_by({.env = env, .syntax = value_syntax::troupe}));
  };
  for (const auto& [name, engine] : configuration.settings.engines) add(engine.env);
  for (const auto& [name, account] : configuration.settings.accounts) add(account.env);
  return private_variables(configuration.environment.value_or(string_map{}),
                           {names.begin(), names.end()});
}

/// The files that each name was trusted in, by name.
using name_claims = std::map<std::string, std::set<std::string>>;

void apply_overlays(const entry_overlay_set& overlays,
                    std::map<std::string_view, selected_server>& winners, name_claims& claims) {
  // One that awaits trust stays as it is written, since that is what would be trusted.
  for (auto& [name, winner] : winners)
    if (winner.trusted) winner.entry = overlays.applied_to(std::move(winner.entry));
  for (const auto& [name, overlay] : overlays.all()) {
    const auto [winner, is_alone] = winners.try_emplace(name, selected_server{*overlay});
    if (is_alone) winner->second.entry.problem = nothing_to_overlay(*overlay);
    // What was trusted in that file is still there.
    const auto claim = claims.find(overlay->name);
    if (claim == claims.end() || !overlay->from_project) continue;
    claim->second.erase(overlay->source);
    if (claim->second.empty()) claims.erase(claim);
  }
}

std::map<std::string_view, selected_server> winners_of(const config& configuration,
                                                       const fingerprint_set& trusted,
                                                       const std::string& store_problem) {
  const bool has_project = configuration.settings.project_config;
  auto claims = trusted_names(configuration, has_project ? trusted : fingerprint_set{});
  std::map<std::string_view, selected_server> winners;
  for (const auto& entry : configuration.servers) {
    if (entry.from_project && !has_project) continue;
    const bool is_trusted = !entry.from_project || trusted.contains(fingerprint(entry));
    if (is_trusted && is_overlay(entry)) continue;
    const auto rival = winners.find(entry.name);
    if (!is_trusted && rival != winners.end() && !store_problem.empty()) {
      rival->second = {entry, false,
                       "has several entries, and it is not known which of them you trust: " +
                           store_problem + "; once that is mended, run `troupe reload`"};
      continue;
    }
    const auto claim = claims.find(entry.name);
    if (is_trusted || rival == winners.end() || !rival->second.trusted ||
        (claim != claims.end() &&
         (!rival->second.entry.from_project || claim->second.contains(entry.source))))
      winners.insert_or_assign(entry.name, selected_server{entry, is_trusted});
  }
  apply_overlays({configuration, trusted}, winners, claims);
  for (const auto& [name, files] : claims) {
    const auto heir = winners.find(name);
    if (heir == winners.end() || heir->second.entry.from_project ||
        !has_target(heir->second.entry) ||
        (configuration.origin && !configuration.origin->files.empty()))
      continue;
    heir->second.trusted = false;
    heir->second.distrust = "is no longer in " + protocol::escape_line(*files.begin()) +
                            ", and calls would now go to your own server of that name";
  }
  return winners;
}

void apply_code_scan(const project_code_scan& scan, selected_server& server) {
  const auto found = scan.find({server.entry.source, server.entry.name});
  if (found == scan.end() || server.entry.from_project) return;
  const auto& code = found->second;
  server.policy.distrusts_folder = true;
  server.policy.avoids_project_code = !code.path.empty();
  if (!code.needs_trust) return;
  server.trusted = false;
  server.distrust += (server.distrust.empty() ? "" : "; it ") + describe(code);
}

}  // namespace

server_selection select_servers(const config& configuration, const fingerprint_set& trusted,
                                const project_code_scan& scan, const std::string& store_problem) {
  auto winners = winners_of(configuration, trusted, store_problem);
  const auto is_on = [&](std::string_view filter) {
    return std::ranges::count(configuration.settings.filters, filter) > 0;
  };
  server_selection chosen{.private_names = private_names_of(configuration, trusted)};
  for (auto& [name, winner] : winners) {
    winner.policy.private_names = chosen.private_names;
    apply_code_scan(scan, winner);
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
