#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/config.hpp>

namespace troupe::configuration {

/// What a launch would take from the project.
struct project_code {
  /// A file or folder, as seen from the project; empty if there is none.
  std::string path;
  /// Whether the launch cannot be kept from it.
  bool needs_trust = false;
};

/// What the other entries and the project's trust mean for the launch of one entry.
struct launch_policy {
  /// The variables that look like credentials or that any trusted entry refers to.
  std::vector<std::string> private_names;
  /// Whether the launch must take no code from the project.
  bool distrusts_folder = false;
  /// Whether that changed the launch when the configuration was loaded.
  bool avoids_project_code = false;
};

/// What an entry's variables and relative paths are resolved against.
struct resolve_context {
  /// Absolute.
  std::string project_dir;
  /// What the child inherits, and where variables are looked up.
  const string_map& environment;
  /// If set, is asked for a variable before `environment`.
  std::function<std::optional<std::string>(std::string_view)> lookup;
  launch_policy policy;
  /// The program that takes an `npx` server back to the project: `troupe-keeper`.
  std::string script_shell;
};

}  // namespace troupe::configuration
