#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace troupe::configuration {

/// Whether `path` is `folder` or lies below it, by their names alone.
bool lies_in(const std::filesystem::path& path, const std::filesystem::path& folder);
bool lies_in_any(const std::filesystem::path& path, const std::vector<std::string>& folders);

/// The way that the kernel takes along an absolute path.
struct followed_path {
  /// Has no links, and need not exist.
  std::filesystem::path target;
  /// Where each link on the way lies.
  std::vector<std::filesystem::path> links;
  bool exists = false;

  explicit followed_path(const std::filesystem::path& path);

  /// Whether a server that writes to `writable` could have made the path lead out of there.
  bool leaves(const std::vector<std::string>& writable) const;
};

/// What programs need of the system, as far as it exists. That leaves out most of `/etc`, where
/// services keep their keys and tokens.
std::vector<std::string> system_paths();

/// The files of the program that a command line runs: its installation, those of its interpreters,
/// and a script that is its argument. Nothing in `writable` can add a path of its choice.
std::vector<std::string> program_paths(const std::string& command,
                                       const std::vector<std::string>& args, const std::string& cwd,
                                       const std::string& search_path,
                                       const std::vector<std::string>& writable);

}  // namespace troupe::configuration
