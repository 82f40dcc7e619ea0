#include "apps/troupe/session/entries.hpp"

#include <algorithm>
#include <map>

#include "apps/troupe/session/session.hpp"
#include "config/paths.hpp"
#include "config/policy/trust.hpp"
#include "protocol/tools/unknown.hpp"
#include "transports/store/store.hpp"

namespace troupe::cli {

result<entries> entries::read(const session& current) {
  return of(current.read_configuration());
}

result<entries> entries::of(result<config> loaded) {
  if (!loaded) return loaded.error();
  entries found;
  found.config_ = std::move(*loaded);
  const auto path = configuration::store_path(found.config_.environment.value_or(string_map{}));
  if (path && std::ranges::any_of(found.config_.servers, &server_config::from_project)) {
    // An unreadable store trusts nothing, here as in the host, which reports it.
    transports::store saved{*path, [](const std::string&) {}};
    if (auto trusted = saved.trusted(configuration::repository_identity(found.config_.project_dir)))
      found.trusted_ = std::move(*trusted);
  }
  for (const auto& each : found.config_.servers)
    if (found.is_trusted(each)) found.trusted_sources_[each.name] = each.source;
  return found;
}

bool entries::is_trusted(const server_config& entry) const {
  return !entry.from_project || trusted_.contains(configuration::fingerprint(entry));
}

std::vector<server_config> entries::in_effect() const {
  auto unfiltered = config_;
  unfiltered.settings.filters.clear();
  std::vector<server_config> all;
  for (auto& each : configuration::select_servers(unfiltered, trusted_).servers)
    all.push_back(std::move(each.entry));
  return all;
}

result<server_config> entries::in_effect(const std::string& name) const {
  std::vector<std::string> names;
  for (const auto& each : in_effect()) {
    if (each.name == name) return each;
    names.push_back(each.name);
  }
  return protocol::unknown_server(name, names);
}

std::vector<server_config> entries::untrusted() const {
  std::vector<server_config> waiting;
  if (!config_.settings.project_config) return waiting;
  std::map<std::string_view, const server_config*> last;
  for (const auto& each : config_.servers) last[each.name] = &each;
  for (const auto& each : config_.servers)
    if (last[each.name] == &each && !is_trusted(each)) waiting.push_back(each);
  return waiting;
}

std::vector<server_config> entries::hidden() const {
  auto found = untrusted();
  std::erase_if(found,
                [&](const server_config& each) { return standing_of(each).shadows.empty(); });
  return found;
}

standing entries::standing_of(const server_config& entry) const {
  if (is_trusted(entry)) return {};
  standing found{.trusted = false, .project_dir = config_.project_dir};
  if (const auto rival = trusted_sources_.find(entry.name); rival != trusted_sources_.end())
    found.shadows = rival->second;
  return found;
}

}  // namespace troupe::cli
