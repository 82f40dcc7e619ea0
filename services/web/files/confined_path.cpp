#include "services/web/files/confined_path.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "config/file/rewrite.hpp"
#include "protocol/text/text.hpp"
#include "protocol/web/git_output.hpp"
#include "transports/chat/checkpoints/ignore_files.hpp"

namespace troupe::web {

confined_path confine(const std::string& root, const std::string& relative, last_link last) {
  namespace fs = std::filesystem;
  const auto shown = '"' + protocol::escape_line(relative) + '"';
  const auto is_odd = [](std::string_view name) {
    return name.empty() || name == "." || name == "..";
  };
  if (relative.find('\0') != std::string::npos || relative.ends_with('/') ||
      std::ranges::any_of(split_records(relative, '/'), is_odd) ||
      (relative.empty() && last == last_link::keep))
    refuse(errc::usage, shown + " is not a path inside the project");
  const auto real_root = fs::canonical(root);
  const auto whole = relative.empty() ? real_root : real_root / relative;
  const auto followed = last == last_link::follow ? whole : whole.parent_path();
  if (!configuration::require_within_project(followed, real_root))
    refuse(errc::denied, shown + " leads out of the project, through a symbolic link");
  auto real = fs::weakly_canonical(followed);
  if (last == last_link::keep) real /= whole.filename();
  return {real_root, real == real_root ? "" : real.lexically_relative(real_root)};
}

folder_ignore_rules::folder_ignore_rules(const confined_path& folder)
    : folder_(confined_path{folder.root}.absolute()),
      rules_(transports::outer_ignore_rules(folder_, false)) {
  const auto add_own_rules = [&] {
    transports::add_ignore_file(rules_, AT_FDCWD, folder_ + ".gitignore", folder_.size());
  };
  add_own_rules();
  for (const auto name : split_records(folder.relative, '/')) {
    is_folder_ignored_ = ignores(std::string{name}, true);
    folder_.append(name) += '/';
    add_own_rules();
  }
}

bool folder_ignore_rules::ignores(const std::string& name, bool is_folder) const {
  return is_folder_ignored_ || rules_.ignores(folder_ + name, is_folder);
}

void refuse_for_errno(const std::string& path, std::string_view action) {
  const int cause = errno;
  const auto shown = '"' + protocol::escape_line(path.substr(path.rfind('/') + 1)) + '"';
  refuse(errc::usage, cause == EEXIST ? shown + " exists already"
                                      : shown + " cannot be " + std::string{action} + ": " +
                                            std::generic_category().message(cause));
}

}  // namespace troupe::web
