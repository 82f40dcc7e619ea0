#include "apps/troupe/session/server_editor.hpp"

#include <filesystem>

#include "apps/troupe/syntax/command.hpp"
#include "config/defaults.hpp"
#include "config/edit.hpp"
#include "config/file/rewrite.hpp"
#include "config/hosts/hosts.hpp"
#include "config/paths.hpp"
#include "config/policy/overlays.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

std::string imported_origin(const server_config& entry) {
  return "server " + in_quotes(entry.name) + " is imported from " +
         protocol::escape_line(entry.source);
}

/// The file that holds the switch of an imported server, since another host's is never edited.
result<std::string> file_for_switch(const config& loaded, const server_config& entry) {
  if (entry.imported_from.empty()) return entry.source;
  const auto named = loaded.origin ? loaded.origin->files : std::vector<std::string>{};
  if (named.empty()) return configuration::user_config_path(loaded.environment.value());
  auto last = configuration::absolute_path(named.back());
  if (configuration::foreign_host_of(last) == nullptr && !last.ends_with("/.mcp.json")) return last;
  return usage_error(imported_origin(entry) +
                     "; change it there, or give a file in Troupe's format as the last --config");
}

/// For an imported entry, and for an entry of the user's that only switches or changes another.
result<std::string> switch_overlay(const server_editor& editor, const config& loaded,
                                   const server_config& entry, bool enabled) {
  auto file = file_for_switch(loaded, entry);
  if (!file) return file;
  if (const auto set = configuration::set_overlay_enabled(*file, entry.name, enabled); !set)
    return set.error();
  const auto known = editor.read();
  const auto now = known ? known->in_effect(entry.name) : known.error();
  if (enabled && now && !now->enabled && !now->imported_from.empty())
    return usage_error(imported_origin(*now) +
                       ", and that host has it switched off; switch it on there");
  return file;
}

}  // namespace

result<server_config> written_entry(const configured_servers& known, const std::string& name) {
  auto entry = known.in_effect(name);
  if (!entry) return entry;
  for (const auto& each : known.configuration().servers)
    if (each.name == name && each.source == entry->source &&
        each.from_project == entry->from_project)
      *entry = each;
  if (!entry->from_project || !entry->imported_from.empty()) return entry;
  const auto inside =
      configuration::require_within_project(entry->source, known.configuration().project_dir);
  if (!inside) return inside.error();
  return entry;
}

result<std::string> file_called(const std::string& choice, const std::string& project_dir,
                                const string_map& environment) {
  if (choice == "user") return configuration::user_config_path(environment);
  if (std::error_code ignored; !std::filesystem::is_directory(project_dir, ignored))
    return usage_error("the project " + in_quotes(project_dir) + " is not a folder");
  auto file = choice == "project" ? configuration::project_config_path(project_dir)
                                  : configuration::shared_project_config_path(project_dir);
  if (const auto inside = configuration::require_within_project(file, project_dir); !inside)
    return inside.error();
  return file;
}

result<std::string> server_editor::remove(const std::string& name) const {
  const auto known = read();
  const auto entry = known ? written_entry(*known, name) : known.error();
  if (!entry) return entry.error();
  if (!entry->imported_from.empty())
    return usage_error(imported_origin(*entry) + "; remove it there, or use `troupe disable`");
  if (const auto removed = configuration::remove_entry(entry->source, name); !removed)
    return removed.error();
  // The user has decided that the name is no longer the project's.
  if (entry->from_project)
    if (const auto released = trust({.name = name}); !released) warn(released.error().message);
  return entry->source;
}

result<std::string> server_editor::set_enabled(const std::string& name, bool enabled) const {
  const auto known = read();
  auto entry = known ? written_entry(*known, name) : known.error();
  if (!entry) return entry.error();
  if (!entry->imported_from.empty() || (!entry->from_project && !configuration::has_target(*entry)))
    return switch_overlay(*this, known->configuration(), *entry, enabled);
  // Trust would lapse with the edit, and an entry that this one shadows would start in its place.
  if (entry->from_project && known->trust_status_of(*entry).trusted) {
    entry->enabled = enabled;
    if (const auto kept = trust(*entry); !kept) return kept.error();
  }
  if (const auto set = configuration::set_enabled(entry->source, name, enabled); !set)
    return set.error();
  return entry->source;
}

}  // namespace troupe::cli
