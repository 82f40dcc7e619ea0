#include "apps/troupe/session/configured_servers.hpp"

#include <algorithm>
#include <map>

#include "apps/troupe/session/command_context.hpp"
#include "config/paths.hpp"
#include "config/policy/overlays.hpp"
#include "config/policy/trust_records.hpp"
#include "protocol/tools/unknown.hpp"
#include "transports/store/store.hpp"

namespace troupe::cli {

result<configured_servers> configured_servers::read(const command_context& current) {
  return of(current.read_configuration());
}

result<configured_servers> configured_servers::of(result<config> loaded, const std::string& store) {
  if (!loaded) return loaded.error();
  configured_servers found;
  found.config_ = std::move(*loaded);
  const auto path =
      !store.empty() ? store
                     : configuration::store_path(found.config_.environment.value_or(string_map{}));
  std::string store_problem;
  if (path) {
    transports::store saved{*path, [](const std::string&) {}};
    if (auto trusted = configuration::read_trust(saved, found.config_))
      found.trusted_ = std::move(*trusted);
    else
      store_problem = trusted.error().message;
  }
  for (const auto& each : found.config_.servers)
    if (found.is_trusted(each) && !configuration::is_overlay(each))
      found.trusted_sources_[each.name] = each.source;
  auto unfiltered = found.config_;
  unfiltered.settings.filters.clear();
  found.code_scan_ = configuration::scan_project_code(found.config_, found.trusted_);
  found.selected_ =
      configuration::select_servers(unfiltered, found.trusted_, found.code_scan_, store_problem)
          .servers;
  found.trusted_names_ = configuration::trusted_names(found.config_, found.trusted_);
  return found;
}

std::string configured_servers::code_needed_by(const server_config& entry) const {
  const auto code = code_scan_.find({entry.source, entry.name});
  return !entry.from_project && code != code_scan_.end() && code->second.needs_trust
             ? code->second.path
             : "";
}

bool configured_servers::is_name_reserved(const server_config& entry) const {
  // A trusted overlay of the project's also has the name, but leaves the server to the user.
  const auto* chosen = selection_of(entry);
  return !entry.from_project && trusted_names_.contains(entry.name) &&
         (chosen == nullptr || !chosen->trusted);
}

bool configured_servers::trusts_folder() const {
  return configuration::trusts_folder(config_.project_dir,
                                      config_.environment.value_or(string_map{}), trusted_);
}

bool configured_servers::is_trusted(const server_config& entry) const {
  return !entry.from_project || trusted_.contains(configuration::fingerprint(entry));
}

std::vector<server_config> configured_servers::in_effect() const {
  std::vector<server_config> all;
  all.reserve(selected_.size());
  for (const auto& each : selected_) all.push_back(each.entry);
  return all;
}

result<server_config> configured_servers::in_effect(const std::string& name) const {
  std::vector<std::string> names;
  for (const auto& each : in_effect()) {
    if (each.name == name) return each;
    names.push_back(each.name);
  }
  return protocol::unknown_server(name, names);
}

std::vector<server_config> configured_servers::untrusted() const {
  std::vector<server_config> waiting;
  if (!config_.settings.project_config) return waiting;
  std::map<std::string_view, const server_config*> last;
  for (const auto& each : config_.servers)
    if (!configuration::is_overlay(each)) last[each.name] = &each;
  for (const auto& each : config_.servers)
    if ((last[each.name] == &each || configuration::is_overlay(each)) && !is_trusted(each))
      waiting.push_back(each);
  return waiting;
}

std::vector<server_config> configured_servers::hidden() const {
  auto found = untrusted();
  std::erase_if(found, [&](const server_config& each) { return selection_of(each) != nullptr; });
  return found;
}

const configuration::selected_server* configured_servers::selection_of(
    const server_config& entry) const {
  const auto found = std::ranges::lower_bound(
      selected_, entry.name, {},
      [](const auto& each) -> const std::string& { return each.entry.name; });
  return found != selected_.end() && found->entry == entry ? &*found : nullptr;
}

trust_status configured_servers::trust_status_of(const server_config& entry) const {
  trust_status found{.trusted = false, .project_dir = config_.project_dir};
  if (const auto* chosen = selection_of(entry)) {
    // An overlay may have changed it, so its own fingerprint does not tell.
    if (chosen->trusted) return {};
    found.distrust = chosen->distrust;
  }
  if (is_trusted(entry)) return found.distrust.empty() ? trust_status{} : found;
  if (const auto rival = trusted_sources_.find(entry.name); rival != trusted_sources_.end())
    found.shadows = rival->second;
  return found;
}

}  // namespace troupe::cli
