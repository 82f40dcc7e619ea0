#include "services/web/files/viewer_filter.hpp"

#include <filesystem>

#include "protocol/web/path_text.hpp"
#include "services/web/git/git_repository.hpp"
#include "services/web/web_context.hpp"
#include "transports/process/find_program.hpp"

namespace troupe::web {

bool is_private(const web_context& web, const confined_path& path) {
  // The demo's project and the worktrees lie in Troupe's folder.
  const auto own = web.data_folder + '/';
  return path.relative.starts_with('.') || path.relative.find("/.") != std::string::npos ||
         (!path.root.starts_with(own) && (path.absolute() + '/').starts_with(own));
}

viewer_filter::viewer_filter(web_context& web, const request_ptr& asked)
    : web_(web), is_viewer_(asked->who.rank == role::viewer) {
  if (!is_viewer_ || transports::find_program("git", asked->project.environment, "/").empty())
    return;
  const git_repository git{web, asked, git_repository::use::read};
  if (!git.exists()) return;
  const auto listed = git.run({"-C", asked->project.path, "ls-files", "-z", "--others", "--ignored",
                               "--exclude-standard", "--directory"});
  for (const auto name : split_records(listed)) ignored_.emplace(name);
}

bool viewer_filter::hides(const confined_path& path) const {
  if (!is_viewer_) return false;
  const auto as_folder = path.relative + '/';
  for (auto end = as_folder.find('/'); end != std::string::npos; end = as_folder.find('/', end + 1))
    if (ignored_.contains(std::string_view{as_folder}.substr(0, end + 1))) return true;
  return ignored_.contains(path.relative) || is_private(web_, path);
}

void viewer_filter::require_visible(const confined_path& path) const {
  if (!is_viewer_ || path.relative.empty()) return;
  const std::filesystem::path relative{path.relative};
  std::error_code missing;
  if (hides(path) ||
      folder_ignore_rules{{path.root, relative.parent_path()}}.ignores(
          relative.filename(), std::filesystem::is_directory(path.absolute(), missing)))
    refuse(errc::denied, "a viewer cannot see hidden or ignored files");
}

confined_path path_asked(web_context& web, const request_ptr& asked, last_link last,
                         std::string_view key) {
  auto path = confine(asked->project.path, path_from_text(asked->text(key)), last);
  if (!path.relative.empty()) viewer_filter{web, asked}.require_visible(path);
  return path;
}

}  // namespace troupe::web
