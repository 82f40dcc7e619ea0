#include "services/web/files/file_list.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "transports/chat/checkpoints/ignore_files.hpp"
#include "transports/os/files.hpp"

namespace troupe::web {
namespace {

/// Walks a project with the rules of its checkpoints.
class project_file_walker {
 public:
  explicit project_file_walker(const std::string& project)
      : path_(project.ends_with('/') ? project : project + '/'),
        project_length_(path_.size()),
        rules_(transports::outer_ignore_rules(path_, false)) {}

  std::vector<std::string> run() {
    walk(transports::open_folder_at(AT_FDCWD, path_).get(), 0);
    return std::move(found_);
  }

 private:
  void walk(int folder, int depth) {
    constexpr std::size_t most_files = 500'000;
    constexpr int most_depth = 128;
    const auto entries = transports::list_folder(folder);
    if (!entries || depth > most_depth) return;
    const auto outer_rules = rules_.size();
    const auto length = path_.size();
    if (std::ranges::binary_search(*entries, ".gitignore", std::less{},
                                   &transports::folder_entry::name))
      transports::add_ignore_file(rules_, folder, ".gitignore", length);
    for (const auto& [name, type] : *entries) {
      path_.resize(length);
      path_ += name;
      if (found_.size() >= most_files || name == ".git" || rules_.ignores(path_, S_ISDIR(type)))
        continue;
      if (S_ISREG(type)) found_.push_back(path_.substr(project_length_));
      if (!S_ISDIR(type)) continue;
      path_ += '/';
      walk(transports::open_folder_at(folder, name).get(), depth + 1);
    }
    rules_.truncate(outer_rules);
  }

  std::string path_;
  const std::size_t project_length_;
  protocol::ignore_rules rules_;
  std::vector<std::string> found_;
};

}  // namespace

std::vector<std::string> list_project_files(const std::string& project) {
  return project_file_walker{project}.run();
}

std::shared_ptr<const std::vector<std::string>> file_list_cache::of(const std::string& project) {
  using std::chrono::steady_clock;
  const std::lock_guard lock{mutex_};
  if (project != project_ || steady_clock::now() >= expires_) {
    const auto began = steady_clock::now();
    paths_ = std::make_shared<const std::vector<std::string>>(list_project_files(project));
    project_ = project;
    // A small project is listed afresh nearly every time.
    expires_ = began + 20 * (steady_clock::now() - began);
  }
  return paths_;
}

}  // namespace troupe::web
