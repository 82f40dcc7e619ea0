#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <troupe/config.hpp>

namespace troupe::configuration {

/// Searches for the project's files as a command would from its working directory. Each search
/// blocks, and gives the path as seen from the project, or an empty text.
class project_file_lookup {
 public:
  /// With `names_project`, the entry has a variable for the project, so that an absolute path may
  /// come from there too. Any other absolute path is one that the user chose.
  project_file_lookup(const std::string& project_dir, const string_map& environment,
                      bool names_project);

  /// The same after `cd path`.
  project_file_lookup entering(std::string_view path) const;

  /// Whether `path` leads somewhere else in another project.
  bool follows_project(std::string_view path) const;

  /// `path`, if it follows the project and exists.
  std::string file(std::string_view path) const;

  /// The first of the comma-separated `names` in the working directory or above it, short of the
  /// home folder. A name may start with `*`.
  std::string nearest(std::string_view names) const;

  /// A module that Python could import from the working directory.
  std::string python_module() const;

  std::filesystem::path absolute(std::string_view shown) const { return project_ / shown; }

 private:
  std::string shown(const std::filesystem::path& path) const;

  std::filesystem::path project_;
  std::filesystem::path home_;
  std::filesystem::path cwd_;
  bool names_project_;
  bool cwd_follows_project_ = true;
};

/// Whether `path` is `folder` or lies below it, by their text.
bool lies_within(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace troupe::configuration
