#include "config/launchers/project_scan.hpp"

#include <algorithm>

#include "config/launchers/guard.hpp"
#include "config/launchers/project_file_lookup.hpp"
#include "config/resolve.hpp"

namespace troupe::configuration {

project_code_scan scan_project_code(const config& loaded, const fingerprint_set& trusted) {
  project_code_scan found;
  const auto environment = loaded.environment.value_or(string_map{});
  if (!loaded.origin || trusts_folder(loaded.project_dir, environment, trusted)) return found;
  auto named_in_project = loaded.origin->files;
  std::erase_if(named_in_project, [&](const std::filesystem::path& file) {
    std::error_code ignored;
    return !lies_within(std::filesystem::canonical(file.parent_path(), ignored),
                        loaded.project_dir);
  });
  // With many entries, most of the time would go into variables that make no difference here.
  const auto inherited = variables_that_find_code(environment);
  const auto look_up = [&](std::string_view name) {
    const auto value = environment.find(name);
    return value != environment.end() ? std::optional{value->second} : std::nullopt;
  };
  const resolve_context context{loaded.project_dir, inherited, look_up, {.distrusts_folder = true}};
  for (const auto& entry : loaded.servers)
    if (!entry.from_project && !entry.source.empty() && entry.node.empty() &&
        std::ranges::count(named_in_project, entry.source) == 0)
      found[{entry.source, entry.name}] =
          entry.enabled ? project_code_of(entry, context) : project_code{};
  return found;
}

}  // namespace troupe::configuration
