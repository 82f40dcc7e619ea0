#include "config/launchers/project_file_lookup.hpp"

#include "config/values/word_list.hpp"

namespace troupe::configuration {
namespace {

namespace fs = std::filesystem;

fs::path entry_called(const fs::path& folder, std::string_view name) {
  std::error_code failure;
  if (!name.starts_with('*'))
    return fs::exists(folder / name, failure) ? folder / name : fs::path{};
  for (fs::directory_iterator each{folder, failure}; !failure && each != fs::directory_iterator{};
       each.increment(failure))
    if (each->path().native().ends_with(name.substr(1))) return each->path();
  return {};
}

/// Looks at no more than `budget` entries, and then takes the folder itself for a find.
fs::path python_file_in(const fs::path& folder, int levels, int& budget) {
  std::error_code failure;
  for (fs::directory_iterator each{folder, failure}; !failure && each != fs::directory_iterator{};
       each.increment(failure)) {
    const auto& path = each->path();
    if (--budget < 0) return folder;
    if (is_listed(path.extension().native(), ".py,.pyc,.so,.dist-info,.egg-info")) return path;
    const auto name = path.filename().string();
    std::error_code ignored;
    if (levels > 0 && name.find_first_of(".-") == std::string::npos && name != "node_modules" &&
        each->is_directory(ignored))
      if (auto found = python_file_in(path, levels - 1, budget); !found.empty()) return found;
  }
  return {};
}

}  // namespace

bool lies_within(const fs::path& path, const fs::path& folder) {
  const auto relative = path.lexically_normal().lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

project_file_lookup::project_file_lookup(const std::string& project_dir,
                                         const string_map& environment, bool names_project)
    : project_(project_dir), cwd_(project_dir), names_project_(names_project) {
  std::error_code ignored;
  if (const auto home = environment.find("HOME"); home != environment.end())
    home_ = fs::canonical(home->second, ignored);
}

project_file_lookup project_file_lookup::entering(std::string_view path) const {
  auto next = *this;
  next.cwd_follows_project_ = follows_project(path);
  std::error_code ignored;
  next.cwd_ = fs::weakly_canonical(cwd_ / path, ignored);
  return next;
}

bool project_file_lookup::follows_project(std::string_view path) const {
  if (path.starts_with('/')) return names_project_ && lies_within(path, project_);
  return cwd_follows_project_ && !path.starts_with('~') && !path.starts_with("$HOME") &&
         !path.starts_with("${HOME}");
}

std::string project_file_lookup::file(std::string_view path) const {
  std::error_code ignored;
  if (path.empty() || !follows_project(path) || !fs::exists(cwd_ / path, ignored)) return {};
  return shown(cwd_ / path);
}

std::string project_file_lookup::nearest(std::string_view names) const {
  if (!cwd_follows_project_) return {};
  for (auto folder = cwd_; folder.has_relative_path() && folder != home_;
       folder = folder.parent_path())
    for (const auto name : split(names, ","))
      if (const auto found = entry_called(folder, name); !found.empty()) return shown(found);
  return {};
}

std::string project_file_lookup::python_module() const {
  constexpr int levels = 4;
  int budget = 2000;
  const auto found = cwd_follows_project_ ? python_file_in(cwd_, levels, budget) : fs::path{};
  return found.empty() ? std::string{} : shown(found);
}

std::string project_file_lookup::shown(const fs::path& path) const {
  return path.lexically_normal().lexically_relative(project_);
}

}  // namespace troupe::configuration
