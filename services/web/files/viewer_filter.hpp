#pragma once

#include <set>
#include <string>
#include <string_view>

#include "services/web/files/confined_path.hpp"

namespace troupe::web {

/// Whether the path has a name that begins with a dot, or is one of Troupe's own files.
bool is_private(const web_context& web, const confined_path& path);

/// Keeps private and ignored files from a viewer, and nothing from anybody else. It blocks, and
/// throws `bad_result`.
class viewer_filter {
 public:
  viewer_filter(web_context& web, const request_ptr& asked);

  /// Leaves the project's own `.gitignore` files to its caller, who has applied them to a whole
  /// list.
  bool hides(const confined_path& path) const;
  void require_visible(const confined_path& path) const;

 private:
  const web_context& web_;
  const bool is_viewer_;
  /// By Git itself, which also knows the user's global rules. A folder ends in a slash.
  std::set<std::string, std::less<>> ignored_;
};

/// The project's path that the request names under `key`, if its sender may see it.
confined_path path_asked(web_context& web, const request_ptr& asked, last_link last,
                         std::string_view key = "path");

}  // namespace troupe::web
