#include "config/policy/engine_code.hpp"

#include <algorithm>
#include <filesystem>

#include "config/file/document.hpp"
#include "config/file/read.hpp"

namespace troupe::configuration {
namespace {

/// OpenCode has a second reader of settings, which `OPENCODE_DISABLE_PROJECT_CONFIG` does not
/// reach. These of its fields name packages, repositories or URLs. A file that cannot be read may
/// too.
bool names_engine_code(const std::string& path) {
  auto content = read_file(path);
  if (content && content->kind == file_kind::missing) return false;
  const auto parsed = content ? document::parse(std::move(content->bytes), path) : content.error();
  if (!parsed) return true;
  for (const auto& [key, value] : parsed->root().members()) {
    const bool is_empty = value.elements() == std::default_sentinel &&
                          value.members() == std::default_sentinel && !value.is_string();
    for (const auto* field :
         {"plugin", "plugins", "provider", "providers", "reference", "references", "skills"})
      if (key.is(field) && !is_empty) return true;
  }
  return false;
}

void add_engine_code(const std::filesystem::path& folder, std::vector<std::string>& found) {
  for (const auto& place : {folder, folder / ".opencode"})
    for (const auto* name : {"opencode.json", "opencode.jsonc"})
      if (std::error_code unseen;
          std::filesystem::exists(place / name, unseen) && names_engine_code(place / name))
        found.push_back(place / name);
  for (const auto* name : {".opencode/plugin", ".opencode/plugins"}) {
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator{folder / name, missing})
      if (const auto path = entry.path().string(); path.ends_with(".js") || path.ends_with(".ts"))
        found.push_back(path);
  }
}

/// An engine may stop at the top of a Git repository, but only at one that Git accepts.
std::vector<std::filesystem::path> folders_up_from(const std::string& folder,
                                                   const string_map& environment) {
  const auto home = environment.find("HOME");
  std::vector<std::filesystem::path> folders;
  for (std::filesystem::path at = folder;; at = at.parent_path()) {
    std::error_code missing;
    if (home == environment.end() || !std::filesystem::equivalent(at, home->second, missing))
      folders.push_back(at);
    if (!at.has_relative_path()) return folders;
  }
}

}  // namespace

std::vector<std::string> files_in_or_above(const std::string& folder, const string_map& environment,
                                           const std::vector<std::string>& names) {
  std::vector<std::string> found;
  for (const auto& place : folders_up_from(folder, environment))
    for (const auto& name : names)
      if (std::error_code unseen; std::filesystem::exists(place / name, unseen))
        found.push_back(place / name);
  return found;
}

std::vector<std::string> engine_code_in(const std::string& folder, const string_map& environment) {
  std::vector<std::string> found;
  for (const auto& place : folders_up_from(folder, environment)) add_engine_code(place, found);
  std::ranges::sort(found);
  return found;
}

}  // namespace troupe::configuration
