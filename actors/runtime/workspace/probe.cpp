#include "actors/runtime/workspace/probe.hpp"

#include "config/policy/folders.hpp"
#include "config/policy/overlays.hpp"
#include "config/policy/sharing.hpp"

namespace troupe::actors {

disk_probe probe_disk(const config& loaded, const configuration::fingerprint_set& trusted,
                      const disk_probe& previous) {
  disk_probe found{configuration::folder_identity(loaded.project_dir)};
  const auto environment = loaded.environment.value_or(string_map{});
  const configuration::resolve_context context{loaded.project_dir, environment};
  const configuration::entry_overlay_set overlays{loaded, trusted};
  for (const auto& written : loaded.servers) {
    if (!written.enabled || configuration::is_overlay(written) ||
        (written.from_project && !trusted.contains(configuration::fingerprint(written))))
      continue;
    const auto entry = overlays.applied_to(written);
    const auto content = configuration::content_hash(entry);
    auto& probe = found.entries[content];
    probe.cwd = configuration::cwd_identity(entry, context);
    if (!entry.env_file.empty()) {
      const auto variables = configuration::env_file_variables(entry, loaded);
      const auto known = previous.entries.find(content);
      // A file that is empty or unreadable may be in the middle of a rewrite, so it keeps its
      // digest.
      probe.env_file = variables.empty() && known != previous.entries.end()
                           ? known->second.env_file
                           : digest_in({}, variables);
    }
    const auto roots = configuration::roots_for(entry, context);
    probe.default_roots = protocol::roots_of(roots ? *roots : std::vector<std::string>{});
  }
  return found;
}

}  // namespace troupe::actors
